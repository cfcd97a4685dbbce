/* resize.h - a grid with more or fewer nodes, as --add-nodes asks (docs/guides/what-if.md). */
#ifndef PBSGRID_STUDY_RESIZE_H
#define PBSGRID_STUDY_RESIZE_H

#include "workload/workload.h"

/* [-]COUNT[%][xCORES][:mem=SIZE][:gpus=N][@NAME] */
struct node_change {
    int64_t count; /* negative to remove; of a share, in millionths of a per cent */
    bool is_share;
    int64_t cores, memory, gpus; /* of each new node; NONE to have those of the node it copies */
    char like[256];              /* a property of the nodes to copy or remove; empty for any */
};

int node_change_parse(struct node_change *change, const char *text, struct error *err);

/* How many nodes the change could copy or remove. A pool counts as the nodes that it stands for. */
int64_t resize_count_nodes(const struct topology *grid, const struct workload *workload,
                           const struct node_change *change);

/* The caller owns the result. NULL on failure. Appends to how what was done. */
struct topology *resize_grid(const struct topology *grid, const struct workload *workload,
                             const struct node_change *change, GString *how, struct error *err);

#endif
