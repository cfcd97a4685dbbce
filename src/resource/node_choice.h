/* node_choice.h - a site's own policy for choosing among the nodes that have room for a job. */
#ifndef PBSGRID_NODE_CHOICE_H
#define PBSGRID_NODE_CHOICE_H

#include "resource/topology.h"

/* The lowest go first, by the first key in which they differ; then grid-file order decides. */
struct node_rank {
    int64_t keys[3];
};

struct node_choice {
    const char *name;
    /* free_cores stay free for the whole run. NULL leaves the nodes in grid-file order. */
    struct node_rank (*rank)(const struct node *node, int64_t free_cores);
};

/* In any letter case. NULL for an unknown name, with the known ones in err. */
const struct node_choice *node_choice_find(const char *name, struct error *err);

#endif
