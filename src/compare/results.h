/* results.h - a finished comparison as a table, a CSV file and JSON, and the folder for them. */
#ifndef PBSGRID_COMPARE_RESULTS_H
#define PBSGRID_COMPARE_RESULTS_H

#include "compare/ranking.h"

#define COMPARISON_FORMAT 1
#define COMPARISON_CSV_OPENING "rank,combination,"
#define COMPARISON_JSON_OPENING "{\n  \"comparison\": "

/* Each returns text that ends with a newline, to be freed with g_free. */
char *comparison_table(const struct ranking *ranking);
char *comparison_csv(const struct ranking *ranking);
char *comparison_json(const struct ranking *ranking);

/* What was inferred or synthetic, each sentence once. They are borrowed from the cells. */
GPtrArray *comparison_notes(const struct ranking *ranking);
/* Those of the workload and of the replays, likewise. */
GPtrArray *comparison_warnings(const struct ranking *ranking);

/* Refuses a folder in which a comparison would replace what none wrote. It changes nothing. */
int comparison_folder_check(const char *path, struct error *err);
/* Creates the folder for the cells, and returns its absolute path, or NULL. */
char *comparison_folder_open(const char *path, struct error *err);
/* summary.json is removed first and written last, so a folder that has one is complete. */
int comparison_folder_finish(const char *path, const struct ranking *ranking, struct error *err);

#endif
