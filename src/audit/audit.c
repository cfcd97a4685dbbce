#include "audit/ledger.h"

#include "gridfile/grid_file.h"

static int check(struct ledger *ledger, struct error *err)
{
    if (!g_file_test(ledger->folder, G_FILE_TEST_IS_DIR))
        return error_set(err, ERR_INVALID, "%s is not a folder", ledger->folder);
    if (!g_file_test(ledger_path(ledger, "summary.json"), G_FILE_TEST_EXISTS))
        return error_set(err, ERR_INVALID,
                         "%s has no summary.json, so it is not the --out of a finished replay",
                         ledger->folder);
    if (g_file_test(ledger_path(ledger, "compare.csv"), G_FILE_TEST_EXISTS) &&
        !g_file_test(ledger_path(ledger, "grid.xml"), G_FILE_TEST_EXISTS))
        return error_set(err, ERR_INVALID,
                         "%s holds a comparison, which keeps no schedules; replay a row of its "
                         "compare.csv with --out, and audit that",
                         ledger->folder);
    ledger->grid = grid_file_read(ledger_path(ledger, "grid.xml"), NULL, err);
    if (!ledger->grid || totals_read(ledger, err) < 0)
        return -1;
    timeline_read(ledger);
    if (jobs_read(ledger, err) < 0 || runs_read(ledger, err) < 0 || needs_read(ledger, err) < 0 ||
        copies_read(ledger, err) < 0 || transfers_read(ledger, err) < 0)
        return -1;

    g_autoptr(GArray) turns = turns_list(ledger);

    runs_check_resumptions(ledger);
    copies_check(ledger);
    needs_check(ledger);
    scratch_check(ledger);
    cores_check(ledger, turns);
    rules_check(ledger, turns);
    policy_apply_defaults(ledger);
    policy_limits_check(ledger, turns);
    policy_times_check(ledger);
    timeline_check(ledger);
    loads_check(ledger);
    sharing_check(ledger);
    totals_check(ledger);
    return 0;
}

int audit_folder(const char *path, struct audit_report *report, struct error *err)
{
    struct ledger ledger;

    *report = (struct audit_report){ .listed = g_ptr_array_new_with_free_func(g_free) };
    ledger_init(&ledger, path, report);
    ledger.sharing = sharing_create();

    const int status = check(&ledger, err);

    sharing_destroy(ledger.sharing);
    ledger_clear(&ledger);
    return status;
}

void audit_report_clear(struct audit_report *report)
{
    g_clear_pointer(&report->listed, g_ptr_array_unref);
}
