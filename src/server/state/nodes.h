/* nodes.h - a live system's nodes: those of its grid, as qmgr and pbsnodes have changed them. */
#ifndef PBSGRID_STATE_NODES_H
#define PBSGRID_STATE_NODES_H

#include "batch/attributes/attribute_table.h"
#include "engine/engine.h"
#include "lib/wire/node_status.h"
#include "server/store/store.h"

struct nodes {
    const struct topology *grid;     /* as it was made, with all that was added but nodes */
    struct topology *grown;          /* the same, unless nothing was added */
    const struct topology *topology; /* the present one */
    struct topology *changed;        /* the same, unless it is still the grid's */
    GHashTable *notes;               /* by name: the attributes that a topology does not hold */
    int64_t next_key, additions;
    bool reshaped; /* since the nodes file was last written */
};

/* grid is borrowed. NULL on failure. */
struct nodes *nodes_load(struct store *store, const struct topology *grid, struct error *err);
void nodes_destroy(struct nodes *nodes); /* may be NULL */

/* The indexes of the nodes that id names: one, those with ":PROPERTY", or with "" or "ALL" all.
 * NULL, with Torque's number, if there are none. */
GArray *nodes_select(const struct nodes *nodes, const char *id, struct error *err);

/* Whether a node is a machine of its own, and then how its mom was last found. No job starts on one
 * that is silent, and one that is lost is down. */
enum reach { REACH_NOT_JOINED, REACH_CONNECTED, REACH_SILENT, REACH_LOST, REACH_COUNT };

/* The values of NODE_JOINED. */
extern const char *const reach_words[REACH_COUNT];

/* REACH_NOT_JOINED also if there is no such node. */
enum reach nodes_reach(const struct nodes *nodes, const char *name);

/* Appends what can be set of a node. Its state is only offline, down, both, or absent. */
void nodes_describe(const struct nodes *nodes, const struct engine *engine, int32_t index,
                    struct attribute_list *out);

struct node_change {
    struct store *store;
    struct engine *engine;
    const char *id;
    const struct attribute_edit *edit;
    const struct attribute_list *server; /* its attributes, which declare custom resources */
};

/* Each does all of it or, returning -1, nothing. */
int nodes_create(struct nodes *nodes, const struct node_change *change, struct error *err);
int nodes_edit(struct nodes *nodes, const struct node_change *change, struct error *err);
int nodes_delete(struct nodes *nodes, const struct node_change *change, struct error *err);
/* Gives effect to the attributes that an earlier release only kept, where they are sound. change
 * has no id and no edit. */
void nodes_honour_notes(struct nodes *nodes, const struct node_change *change);
/* Adds what the text of a grid file has: sites, routers, nodes, storage and links. change has no
 * edit, and its id stands for the file in messages. */
int nodes_extend(struct nodes *nodes, const struct node_change *change, const char *text,
                 struct error *err);

struct node_line {
    char *name;
    int number;
    struct attribute_list attributes;
};

/* Makes the nodes those of an array of struct node_line; change has no id and no edit. A node that
 * is there already keeps what its line does not set. */
int nodes_replace(struct nodes *nodes, const struct node_change *change, const GArray *lines,
                  struct error *err);

#endif
