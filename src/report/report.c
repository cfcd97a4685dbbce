#include "report/report.h"

#include "compare/results.h"
#include "report/sections.h"
#include "results/earlier_result.h"
#include "text/whole_file.h"

static char *make_page(const char *folder, struct error *err)
{
    json_auto_t *summary = finished_summary(folder, err);
    struct run_survey survey;

    if (!summary)
        return NULL;
    if (number_at(summary, "comparison", NULL) == COMPARISON_FORMAT)
        return comparison_page(summary, folder, err);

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
