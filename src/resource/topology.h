/* topology.h - the fixed description of a grid: sites, nodes, storage, links and first files.
 * Objects are named by their index, which is their order in the grid file. Read the arrays freely;
 * change them only through the functions. An absent rate or capacity is UNLIMITED. */
#ifndef PBSGRID_TOPOLOGY_H
#define PBSGRID_TOPOLOGY_H

#include "base/index_list.h"
#include "lib/base/error.h"
#include "lib/base/units.h"
#include "resource/site_rules.h"

#include <glib.h>
#include <stdbool.h>

#define TOPOLOGY_MAX_NODES 1000000
#define TOPOLOGY_MAX_CORES 1000000000
#define TOPOLOGY_MAX_CONSUMABLES 32

/* Whether jobs share a node. */
enum node_sharing {
    SHARING_AS_ASKED,   /* unless one asks for whole nodes */
    SHARING_ON_REQUEST, /* only those that ask to */
    SHARING_NEVER,
    SHARING_ALWAYS,
};

struct node {
    const char *name;
    int32_t site;
    int32_t cores, gpus;
    int32_t first_core; /* the grid-wide number of its core 0; topology_add_node sets it */
    int64_t speed;      /* FACTOR_ONE is the speed that run times are given for */
    int64_t memory;
    int64_t scratch;        /* room for its jobs' files; 0 for no limit */
    int64_t rate;           /* of its network port */
    const char *properties; /* separated by spaces; NULL for none */
    const char *arch, *os;  /* NULL when not stated */
    /* Microwatts, with no core in use and with all; both are 0 when not stated. */
    int64_t idle_power, busy_power;
    const char *consumables; /* as in amounts.h, parted by spaces; NULL for none */
    /* Only a live system sets these two. */
    const char *values; /* of custom resources, as NAME=VALUE; they count as properties */
    enum node_sharing sharing;
};

/* In all but their names. */
bool nodes_are_alike(const struct node *a, const struct node *b);

struct storage {
    const char *name;
    int32_t site;
    int64_t capacity, rate;
};

struct site {
    const char *name;
    int32_t vertex;
    int32_t cores;
    struct index_list nodes, storage;
    bool partners_listed; /* otherwise every other site is a partner */
    struct index_list partners;
    const struct node_choice *node_choice; /* NULL unless it states one; may be set directly */
};

/* A place in the network: a site or a router. */
struct vertex {
    const char *name;
    int32_t site; /* NONE for a router */
    struct index_list links;
};

/* In force from that time of the clock's day until the next one, round midnight. */
struct daily_rate {
    int64_t time, rate;
};

struct link {
    int32_t from, to; /* vertices */
    int64_t rate, latency;
    struct daily_rate *daily; /* by time, and none above rate; topology_add_daily_rate fills it */
    int32_t daily_count;
    int64_t rate_back; /* from "to" to "from"; 0 if that is the same as rate */
    int64_t active;    /* the most shared transfers at once in each direction; 0 for any number */
};

/* What a hop of the link carries while the link's own rate, or that for the time of day, is rate.
 */
static inline int64_t link_hop_rate(const struct link *link, int32_t hop, int64_t rate)
{
    if (hop % 2 == 0 || link->rate_back == 0)
        return rate;
    return rate == link->rate || link->rate_back == UNLIMITED
               ? link->rate_back
               : scale_up(rate, link->rate_back, link->rate);
}

enum element { ELEMENT_SITE, ELEMENT_NODE, ELEMENT_STORAGE, ELEMENT_LINK, ELEMENT_KINDS };

/* A site that is down takes its nodes, storage and links with it; one that is offline, only its
 * nodes. Files on storage that is not up cannot be read, and are there again when it returns. */
enum condition {
    CONDITION_UP,
    CONDITION_OFFLINE, /* takes no new work; what it has goes on */
    CONDITION_DOWN,    /* what it had is lost */
};

/* Times of changes and outages are on the engine's clock if dated; see timeline_from_start.
 * A dated time that is also civil was written as a date: gridfile/grid_clock.h gives it its zone.
 */

/* How the grid file puts a change. It makes no difference to the engine. */
enum change_wording {
    WORDING_PLAIN, /* return, offline or fail */
    WORDING_LEAVE,
    WORDING_JOIN,
    WORDING_ABSENT, /* down from the first, as a later join implies */
};

/* Schedulers do not see it coming. */
struct condition_change {
    int64_t time;
    bool dated;
    enum element element;
    int32_t index;
    enum condition condition;
    enum change_wording wording;
    bool civil;
    bool fitted; /* estimated from a log */
    /* For resource/overlaps.h, and of no concern to the engine: */
    int32_t spell;         /* n if it begins a spell that has an until, -n at that until, or 0 */
    enum condition stated; /* what it says by itself, once it is settled */
    bool settled;
    bool needs_clock; /* its subject cannot be settled without one */
};

/* Announced ahead, so that the nodes drain: no job starts that would run into it. */
struct outage {
    int64_t start, end;
    bool dated;
    enum element element; /* a site or a node */
    int32_t index;
    bool civil;
    bool fitted; /* estimated from a log */
};

struct initial_file {
    const char *name;
    int64_t size;
    struct index_list storage; /* the first holds the master copy */
};

struct topology {
    const char *name;
    struct site *sites;
    struct node *nodes;
    struct storage *storage;
    struct vertex *vertices;
    struct link *links;
    struct initial_file *files;
    struct condition_change *changes; /* those of one instant happen in this order */
    struct outage *outages;
    int32_t change_count, outage_count;
    struct site_rules rules;
    int32_t site_count, node_count, storage_count, vertex_count, link_count, file_count;
    int32_t cores;
    const char *consumables[TOPOLOGY_MAX_CONSUMABLES]; /* the names of those that nodes have */
    int32_t consumable_count;
    bool has_unshared_nodes, has_queue_nodes; /* by its sharing; by a value of "queue" */
    struct topology_index *index;             /* private */
};

/* The most that a link carries in one direction. */
static inline int64_t topology_hop_rate(const struct topology *topology, int32_t hop)
{
    return link_hop_rate(&topology->links[hop / 2], hop, topology->links[hop / 2].rate);
}

struct topology *topology_create(const char *name);
void topology_destroy(struct topology *topology); /* may be NULL */

/* Each copies its strings and returns the new index, or -1 with the topology unchanged: for a name
 * already taken, a second link between two vertices, a limit passed, or files that overfill their
 * storage. Sites and routers share one set of names, which hold no white space. */
int32_t topology_add_site(struct topology *topology, const char *name, struct error *err);
int32_t topology_add_router(struct topology *topology, const char *name, struct error *err);
int32_t topology_add_node(struct topology *topology, const struct node *node, struct error *err);
int32_t topology_add_storage(struct topology *topology, const struct storage *storage,
                             struct error *err);
int32_t topology_add_link(struct topology *topology, const struct link *link, struct error *err);
int32_t topology_add_file(struct topology *topology, const struct initial_file *file,
                          struct error *err);

/* Times must ascend within one day, and rates lie above 0 and within the link's own. */
int topology_add_daily_rate(struct topology *topology, int32_t link, struct daily_rate rate,
                            struct error *err);
void topology_add_change(struct topology *topology, struct condition_change change);
void topology_add_outage(struct topology *topology, struct outage outage);
/* Both copy their strings. A queue may be given hosts only once. */
void topology_add_limit(struct topology *topology, struct site_limit limit);
int topology_add_queue_hosts(struct topology *topology, struct queue_hosts hosts,
                             struct error *err);
/* Divides by load, a factor, how long after that time each fitted change and outage comes. */
void topology_move_fitted(struct topology *topology, int64_t from, int64_t load);
/* Outages count as rules. */
bool topology_has_rules(const struct topology *topology);
/* The property that the queue's jobs need, or NULL. queue may be NULL. */
const char *topology_queue_property(const struct topology *topology, const char *queue);

/* A copy of the sites, routers, storage and links, with the same indexes. */
struct topology *topology_copy_network(const struct topology *grid);

/* Gives a copy of a topology the original's timeline, daily rates and rules. The copy has the same
 * sites, storage and links first; its nodes are matched by name, and may be others. */
void topology_copy_timeline_and_rules(struct topology *copy, const struct topology *original);

/* The caller owns the copy. omits_file may be NULL. */
struct topology *topology_copy(const struct topology *grid, bool (*omits_file)(const char *name));

void topology_add_property(struct topology *topology, int32_t node, const char *property);

int32_t topology_element_count(const struct topology *topology, enum element element);

void topology_set_partners(struct topology *topology, int32_t site, const int32_t *partners,
                           int32_t count);

/* The index, or NONE. */
int32_t topology_find_site(const struct topology *topology, const char *name);
int32_t topology_find_vertex(const struct topology *topology, const char *name);
int32_t topology_find_node(const struct topology *topology, const char *name);
int32_t topology_find_consumable(const struct topology *topology, const char *name);
int32_t topology_find_storage(const struct topology *topology, const char *name);
int32_t topology_find_link(const struct topology *topology, int32_t vertex, int32_t other_vertex);
int32_t topology_find_file(const struct topology *topology, const char *name);

/* Where jobs are submitted unless they say: the first site with nodes, or NONE. */
int32_t topology_default_origin(const struct topology *topology);

/* With a node's name after it, a property of all the other nodes. */
#define TOPOLOGY_OTHER_THAN "not "
/* With names after it, each behind a space, a property of those nodes. */
#define TOPOLOGY_AMONG "one of"
/* With the number of one of the policy's reservations after it, from 1. Every node has it, but the
 * job starts only while that is in force. */
#define TOPOLOGY_DURING "during reservation "

/* A node's name, site, architecture and operating system count among its properties. It also has
 * NAME=AMOUNT with that much of a consumable, NAME>=AMOUNT with so large a value, and !NAME with no
 * value of that name. */
bool topology_node_has(const struct topology *topology, int32_t node, const char *property);
bool topology_any_node_has(const struct topology *topology, const char *property);

/* A hop is one direction of a link: twice its index, plus 1 when it runs from "to" to "from". */
static inline int32_t topology_hop_start(const struct topology *topology, int32_t hop)
{
    return hop % 2 ? topology->links[hop / 2].to : topology->links[hop / 2].from;
}

static inline int32_t topology_hop_end(const struct topology *topology, int32_t hop)
{
    return topology_hop_start(topology, hop ^ 1);
}

/* Between two vertices, or NONE if no link joins them. */
int32_t topology_find_hop(const struct topology *topology, int32_t from, int32_t to);

#endif
