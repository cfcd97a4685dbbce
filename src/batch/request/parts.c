/* part=LABEL in a select: chunks of one label share a site, and no two labels do. */
#include "batch/request/request.h"

#include "engine/inquiry.h"
#include "lib/base/pbs_error.h"

#include <string.h>

#define PARTS_MAX 256

struct site_part {
    const char *label;
    struct shape shape;
    int32_t site;
    bool named;             /* the label is that of a site or of a node */
    struct index_list able; /* the sites that could hold it, if it is not */
};

struct matching {
    struct site_part *parts;
    int32_t count;
    int32_t *holder; /* by site: a part, or NONE */
    bool *tried;     /* by site */
};

static int32_t site_of_label(const struct topology *topology, const char *label)
{
    const int32_t site = topology_find_site(topology, label);
    const int32_t node = topology_find_node(topology, label);

    return site == NONE && node != NONE ? topology->nodes[node].site : site;
}

static struct site_part *part_of(struct matching *matching, const char *label)
{
    for (int32_t i = 0; i < matching->count; i++)
        if (strcmp(matching->parts[i].label, label) == 0)
            return &matching->parts[i];
    if (matching->count == PARTS_MAX)
        return NULL;
    matching->parts[matching->count].label = label;
    return &matching->parts[matching->count++];
}

static void list_able_sites(const struct request *request, struct site_part *part)
{
    const struct topology *topology = request->context->topology;

    for (int32_t site = 0; site < topology->site_count; site++) {
        struct shape there = { 0 };

        shape_copy(&there, &part->shape);
        shape_require(&there, topology->sites[site].name);
        if (grid_check_shape(request->context->grid, &there, NULL) == 0)
            index_list_add(&part->able, site);
        shape_clear(&there);
    }
}

/* Takes the first free site, or else one whose part can move. It goes as deep as there are parts.
 */
static bool seat(struct matching *matching, int32_t index)
{
    struct site_part *part = &matching->parts[index];

    for (int displacing = 0; displacing < 2; displacing++) {
        for (int32_t i = 0; i < part->able.count; i++) {
            const int32_t site = part->able.items[i];
            const int32_t holder = matching->holder[site];

            if (holder != NONE && (!displacing || matching->tried[site]))
                continue;
            matching->tried[site] = true;
            if (holder == NONE || seat(matching, holder)) {
                matching->holder[site] = index;
                part->site = site;
                return true;
            }
        }
    }
    return false;
}

static int seat_all(struct request *request, struct matching *matching)
{
    const struct topology *topology = request->context->topology;

    for (int32_t site = 0; site < topology->site_count; site++)
        matching->holder[site] = NONE;
    for (int32_t i = 0; i < matching->count; i++) {
        struct site_part *part = &matching->parts[i];

        part->site = site_of_label(topology, part->label);
        part->named = part->site != NONE;
        if (part->named && matching->holder[part->site] != NONE)
            return error_set(request->err, ERR_INVALID, "%s and %s are one site: use one name",
                             matching->parts[matching->holder[part->site]].label, part->label);
        if (part->named)
            matching->holder[part->site] = i;
    }
    for (int32_t i = 0; i < matching->count && matching->count > 1; i++) {
        struct site_part *part = &matching->parts[i];

        if (part->named)
            continue;
        list_able_sites(request, part);
        memset(matching->tried, 0, (size_t)topology->site_count * sizeof *matching->tried);
        if (!seat(matching, i))
            return error_set(
                request->err, ERR_LIMIT, "cannot locate feasible nodes: no site %s part %s of %d",
                part->able.count ? "is left for" : "can hold", part->label, matching->count);
    }
    return 0;
}

static void pin_all(struct request *request, const struct attribute *select,
                    struct matching *matching, char *const *labels)
{
    const struct site *sites = request->context->topology->sites;
    struct shape *shape = &request->submission->shape;

    for (int32_t i = 0; i < shape->chunk_count; i++) {
        const struct site_part *part = labels[i] ? part_of(matching, labels[i]) : NULL;

        if (!part)
            continue;
        if (part->site == NONE) {
            request_ignore(request, select, "site %s ignored: this grid has none of that name",
                           part->label);
            continue;
        }
        chunk_require(&shape->chunks[i], sites[part->site].name);
        if (!part->named)
            request_assume(request, select, "part %s names no site of this grid, and goes to %s",
                           part->label, sites[part->site].name);
    }
}

int request_seat_parts(struct request *request, const struct attribute *select)
{
    const struct shape *shape = &request->submission->shape;
    const gsize sites = (gsize)request->context->topology->site_count + 1;

    if (request->context->any_name || !strstr(select->value, "part="))
        return 0;

    g_auto(GStrv) texts = g_strsplit(select->value, "+", -1);
    g_autofree char **labels = g_new0(char *, (gsize)shape->chunk_count);
    g_autofree struct site_part *parts = g_new0(struct site_part, PARTS_MAX);
    g_autofree int32_t *holder = g_new0(int32_t, sites);
    g_autofree bool *tried = g_new0(bool, sites);
    struct matching matching = { parts, 0, holder, tried };
    int status = 0;

    for (int32_t i = 0; i < shape->chunk_count && status == 0; i++) {
        char *rest = texts[i];

        for (char *field; (field = strsep(&rest, ":"));)
            if (g_str_has_prefix(field, "part="))
                labels[i] = field + strlen("part=");

        struct site_part *part = labels[i] ? part_of(&matching, labels[i]) : NULL;

        if (part) {
            part->shape.arrangement = shape->arrangement;
            shape_add(&part->shape, &shape->chunks[i]);
        } else if (labels[i]) {
            status = error_set(request->err, ERR_LIMIT, "a job has at most %d parts", PARTS_MAX);
        }
    }
    if (status == 0 && (status = seat_all(request, &matching)) == 0)
        pin_all(request, select, &matching, labels);
    for (int32_t i = 0; i < matching.count; i++) {
        shape_clear(&parts[i].shape);
        index_list_clear(&parts[i].able);
    }
    return status < 0 ? request_blame(request, select, PBSE_EXCQRESC) : 0;
}
