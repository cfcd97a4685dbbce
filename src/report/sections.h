/* sections.h - the parts of a page. Each adds nothing if the run has nothing for it to show. */
#ifndef PBSGRID_SECTIONS_H
#define PBSGRID_SECTIONS_H

#include "report/page.h"
#include "report/survey.h"

/* A mean wait below so many seconds is slight, unless the jobs are short too. */
#define SLIGHT_WAIT 60.0

/* Appends a sentence to verdict, and any that support it to evidence. */
void find_bottleneck(const struct run_survey *survey, GString *verdict, GString *evidence);

void section_findings(xmlNodePtr content, const struct run_survey *survey);
void section_gantt(xmlNodePtr content, const struct run_survey *survey);
void section_network(xmlNodePtr content, const struct run_survey *survey);

/* Each returns a whole page, to be freed with g_free. */
char *run_page(const struct run_survey *survey);
char *comparison_page(json_t *summary, const char *path, struct error *err); /* or NULL */

#endif
