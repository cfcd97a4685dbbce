#include "report/report.h"

#include "compare/results.h"
#include "report/sections.h"
#include "results/earlier_result.h"
#include "results/replay_report.h"
#include "text/whole_file.h"

static char *make_page(const char *folder, struct error *err)
{
    g_autofree char *path = g_build_filename(folder, "summary.json", NULL);
    json_error_t failure;
    json_auto_t *summary = json_load_file(path, 0, &failure);
    struct run_survey survey;

    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        error_set(err, ERR_INVALID,
                  "%s is not the --out of a finished replay or comparison: it has no summary.json",
                  folder);
        return NULL;
    }
    if (!summary) {
        error_set(err, ERR_INVALID, "%s:%d: %s", path, MAX(failure.line, 1), failure.text);
        return NULL;
    }
    if (number_at(summary, "comparison", NULL) == COMPARISON_FORMAT)
        return comparison_page(summary, path, err);
    if (!(number_at(summary, "format", NULL) >= 1 &&
          number_at(summary, "format", NULL) <= RESULT_FORMAT)) {
        error_set(err, ERR_INVALID, "%s is in no format that this version knows", path);
        return NULL;
    }

    char *page = survey_read(&survey, folder, summary, err) == 0 ? run_page(&survey) : NULL;

    survey_clear(&survey);
    return page;
}

char *report_write(const char *folder, struct error *err)
{
    g_autofree char *path = g_build_filename(folder, REPORT_NAME, NULL);

    if (!whole_file_may_replace(path, PAGE_OPENING)) {
        error_set(err, ERR_INVALID,
                  "%s is not an earlier report, and would be replaced; move it away", path);
        return NULL;
    }

    g_autofree char *page = make_page(folder, err);

    return page && whole_file_write(path, page, err) == 0 ? g_steal_pointer(&path) : NULL;
}
