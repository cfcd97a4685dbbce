/* spreadsheet.h - numbers, durations and dates as spreadsheets and data frames write them. */
#ifndef PBSGRID_TEXT_SPREADSHEET_H
#define PBSGRID_TEXT_SPREADSHEET_H

#include "lib/base/error.h"

#include <stdbool.h>

/* What a table's unambiguous cells show of the others. Zero it to start. */
struct notation {
    bool semicolons; /* between cells, as where the decimal mark is a comma */
    bool decimal_point, decimal_comma;
    bool day_first, month_first;
};

void notation_observe(struct notation *notation, const char *cell);

/* Sets *plain to the cell as the parsers of units.h take it, to be freed with g_free; or leaves it
 * NULL if there is nothing to change. Fails if the cell could mean two things. */
int notation_number(const struct notation *notation, const char *cell, char **plain,
                    struct error *err);

/* Returns 1 and the time since 1970 (in UTC, if no zone is given), 0 for what does not look like a
 * date, or -1. */
int notation_date(const struct notation *notation, const char *cell, int64_t *time,
                  struct error *err);

#endif
