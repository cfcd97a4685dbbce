/* consumables.h - a site's own resources that jobs use up on a node, as the fitter books them. */
#ifndef PBSGRID_CONSUMABLES_H
#define PBSGRID_CONSUMABLES_H

#include "resource/need.h"
#include "resource/share.h"
#include "resource/tables.h"

/* How many of the part's pieces the node has enough for from start to end, beside what the job's
 * share there holds already. share may be NULL. */
int64_t consumables_pieces(const struct tables *tables, const struct part *part, int32_t node,
                           const struct share *share, int64_t start, int64_t end);

/* A time before which the node has too little for one piece. */
int64_t consumables_earliest(const struct tables *tables, const struct part *part, int32_t node,
                             int64_t from, int64_t length);

/* The next time after that one at which what is free of any of them changes. */
int64_t consumables_next_change(const struct tables *tables, int32_t node, int64_t time);

void consumables_add(const struct topology *topology, const struct part *part, int32_t pieces,
                     struct share *share);

void consumables_claim(const struct tables *tables, const struct share *share, int64_t start,
                       int64_t end, claim_list *claims);

/* 0 of one that the grid lacks. */
int64_t consumables_in_use(const struct tables *tables, int32_t node, const char *name);

#endif
