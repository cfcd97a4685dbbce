/* sections.h - the parts of a page. Each adds nothing if the run has nothing for it to show. */
#ifndef PBSGRID_SECTIONS_H
#define PBSGRID_SECTIONS_H

#include "compare/measures.h"
#include "report/page.h"
#include "report/survey.h"

/* A mean wait below so many seconds is slight, unless the jobs are short too. */
#define SLIGHT_WAIT 60.0

/* Appends a sentence to verdict, and any that support it to evidence. */
void find_bottleneck(const struct run_survey *survey, GString *verdict, GString *evidence);

enum box_style { BOX_PROMPT, BOX_DELAYED, BOX_LATE, BOX_OTHER, BOX_STYLES };

extern const char *const box_styles[BOX_STYLES];
enum box_style box_style_of(const struct run_survey *survey, const struct finished_run *run);

void section_findings(xmlNodePtr content, const struct run_survey *survey);
void section_critical_path(xmlNodePtr content, const struct run_survey *survey);
void section_waits(xmlNodePtr content, const struct run_survey *survey);
void section_gantt(xmlNodePtr content, const struct run_survey *survey);
void section_jobs(xmlNodePtr content, const struct run_survey *survey);
void section_outcomes(xmlNodePtr content, const struct run_survey *survey);
void section_downtime(xmlNodePtr content, const struct run_survey *survey);
void section_sites(xmlNodePtr content, const struct run_survey *survey);
void section_network(xmlNodePtr content, const struct run_survey *survey);
void section_storage(xmlNodePtr content, const struct run_survey *survey);

/* Gives the scripts the jobs, in the room that the rest of the page has left. */
void add_job_data(xmlNodePtr content, const struct run_survey *survey);

/* These two take the summary of a replay or of a comparison. The names are "" if it has none; free
 * them with g_free. */
char *input_names(const json_t *summary);
void section_recorded_causes(xmlNodePtr content, json_t *summary);

/* A comparison's measures against each option that was given several numbers. */
void section_trends(xmlNodePtr content, const json_t *ranking, enum measure_id ranked_by);
/* Whether the standings have a figure above 0 for it. */
bool ranking_has(const json_t *ranking, enum measure_id id, const char *figure);

/* Each returns a whole page, to be freed with g_free. */
char *run_page(const struct run_survey *survey);
char *comparison_page(json_t *summary, const char *folder, struct error *err); /* or NULL */

#endif
