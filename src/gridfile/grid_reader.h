/* grid_reader.h - what the parts of the grid file's reader share. A function that fails returns -1
 * and leaves the cause, without its place, in the reader's err. */
#ifndef PBSGRID_GRIDFILE_GRID_READER_H
#define PBSGRID_GRIDFILE_GRID_READER_H

#include "resource/topology.h"
#include "text/xml_document.h"

#define WHITE_SPACE " \t\r\n"

struct grid_reader {
    const char *label;
    struct topology *topology;
    GHashTable *series;      /* prefix -> the state of its numbering */
    GHashTable *given_names; /* of nodes; a numbered name passes over these */
    GHashTable *joiners;     /* what a <join> has named */
    int64_t node_total;
    struct error *err;
};

typedef int value_parser(const char *text, int64_t *value, struct error *err);
typedef int32_t name_finder(const struct topology *topology, const char *name);

bool grid_is_named(const xmlNode *element, const char *name);
bool grid_has(const xmlNode *element, const char *attribute);

/* An absent attribute leaves the default in value. Where that is UNLIMITED, the word is allowed. */
int grid_read_value(struct grid_reader *reader, const xmlNode *element, const char *name,
                    value_parser *parse, int64_t *value);
int grid_read_fitted(struct grid_reader *reader, const xmlNode *element, bool *fitted);

/* The index of what the attribute names; kind is for the message. */
int32_t grid_read_reference(struct grid_reader *reader, const xmlNode *element,
                            const char *attribute, name_finder *find, const char *kind);
/* Appends those of a list. Commas part names too, unless the whole word is a name. */
int grid_read_references(struct grid_reader *reader, const xmlNode *element, const char *attribute,
                         name_finder *find, const char *kind, struct index_list *list);
/* The site that holds the element, or that it names. */
int32_t grid_read_site_of(struct grid_reader *reader, const xmlNode *element);

/* grid_nodes.c */
int grid_survey_nodes(struct grid_reader *reader, const xmlNode *element);
int grid_read_nodes(struct grid_reader *reader, const xmlNode *element);

/* grid_timeline.c */
int grid_read_change(struct grid_reader *reader, const xmlNode *element);
int grid_read_outage(struct grid_reader *reader, const xmlNode *element);
int grid_read_daily_rates(struct grid_reader *reader, const xmlNode *element, int32_t link);
/* Reads at and until. */
int grid_read_once(struct grid_reader *reader, const xmlNode *element, struct recurring_span *span);
value_parser grid_parse_time_of_day;

/* grid_policy.c */
int grid_read_policy_part(struct grid_reader *reader, const xmlNode *element);
int grid_read_credential(struct grid_reader *reader, const xmlNode *element);
int grid_read_reservation(struct grid_reader *reader, const xmlNode *element);
int grid_read_hours(struct grid_reader *reader, const xmlNode *element);

/* grid_rules.c */
int grid_read_limit(struct grid_reader *reader, const xmlNode *element);
int grid_read_queue(struct grid_reader *reader, const xmlNode *element);
int grid_read_cycle(struct grid_reader *reader, const xmlNode *element);
int grid_read_one_user(struct grid_reader *reader, const xmlNode *element);

#endif
