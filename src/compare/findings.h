/* findings.h - what a ranking shows, in sentences. */
#ifndef PBSGRID_COMPARE_FINDINGS_H
#define PBSGRID_COMPARE_FINDINGS_H

#include "compare/ranking.h"

/* A comparison folder keeps findings as plain sentences, and marks a warning by this opening. It is
 * part of the folder's format. */
#define FINDING_CAUTION "Take care: "

/* The chief one comes first. The caller frees the array. */
GPtrArray *findings_of(const struct ranking *ranking);

#endif
