/* user_shift.h - whose waits one variant changes against another. A rule mostly moves waiting
 * between users, which a mean over all jobs hides. */
#ifndef PBSGRID_USER_SHIFT_H
#define PBSGRID_USER_SHIFT_H

#include "compare/ranking.h"

/* A sentence on the user whose waiting changes most, and on all the others. NULL if the cells do
 * not have their users, or no user stands out. The caller frees it. */
char *user_shift_describe(const struct variant_standing *from, const struct variant_standing *to,
                          int32_t seeds);

#endif
