/* The grid drawn with its links' loads, and the busiest links as a table. */
#include "report/chart.h"
#include "report/layout.h"
#include "report/sections.h"

#include "text/wording.h"

#include "report/largest.h"
#include <math.h>
#include <string.h>

#define MAX_DRAWN 1000
#define MAX_LABELS 40
#define CHARTED_LINKS 12
#define NAME_LENGTH 16
#define CROWD 60

/* The drawing's size and a label's, in pixels, to keep labels apart. */
#define WIDE 640.0
#define NARROW 320.0
#define HEIGHT 440.0
#define LETTER_WIDTH 7.0
#define LINE_HEIGHT 15.0

enum { IDLE, LIGHT, BUSY, HEAVY, LOAD_CLASSES };

struct map_label {
    struct point at;
    double width;
    bool only_wide;
};

static const struct resource *hop_at(const struct run_survey *survey, int32_t hop)
{
    return &survey->resources[RESOURCE_LINK][hop];
}

static double link_load(const struct run_survey *survey, int32_t link)
{
    return fmax(resource_load(survey, hop_at(survey, 2 * link)),
                resource_load(survey, hop_at(survey, 2 * link + 1)));
}

static double link_bytes(const struct run_survey *survey, int32_t link)
{
    return hop_at(survey, 2 * link)->bytes + hop_at(survey, 2 * link + 1)->bytes;
}

static struct unit_text rate_text(int64_t rate)
{
    if (rate == UNLIMITED)
        return (struct unit_text){ "unlimited" };

    struct unit_text text = format_rate(rate);

    /* That is exact, and so has all the digits of a rate that was drawn or measured. */
    if (strspn(text.text, G_CSET_DIGITS) > 4) {
        const bool giga = rate >= 125000000;

        text = decimal(giga ? "%.2fgbit/s" : "%.2fmbit/s", 8 * (double)rate / (giga ? 1e9 : 1e6));
    }
    return text;
}

/* As shares of the drawing, with a margin for labels. */
static struct point place(struct point point)
{
    return (struct point){ 0.5 + 0.41 * point.x, 0.5 + 0.43 * point.y };
}

static void draw_links(xmlNodePtr svg, xmlNodePtr legend, const struct run_survey *survey,
                       const struct point *points)
{
    static const char *const styles[] = { "grey", "blue", "amber", "red" };
    static const char *const labels[] = { "unused", "under 40% in use", "under 80%",
                                          "80% or more" };
    const struct topology *grid = survey->replay.grid;
    xmlNodePtr groups[LOAD_CLASSES];
    double most = 1;

    for (int32_t i = 0; i < LOAD_CLASSES; i++) {
        groups[i] = page_add(svg, "g", styles[i]);
        chart_key(legend, styles[i], labels[i]);
        if (i < BUSY && grid->vertex_count > CROWD)
            page_set(groups[i], "opacity", "0.5");
    }
    for (int32_t i = 0; i < grid->link_count; i++)
        most = fmax(most, link_bytes(survey, i));
    for (int32_t i = 0; i < grid->link_count; i++) {
        const struct link *link = &grid->links[i];
        const struct point from = place(points[link->from]);
        const struct point to = place(points[link->to]);
        const double load = link_load(survey, i);
        const double bytes = link_bytes(survey, i);
        const int32_t style = bytes == 0 ? IDLE : load < 0.4 ? LIGHT : load < 0.8 ? BUSY : HEAVY;
        xmlNodePtr line = chart_line(groups[style], "link", from.x, from.y, to.x, to.y);

        page_set(line, "stroke-width", "%.1f",
                 0.7 + (grid->vertex_count > CROWD ? 4 : 6) * sqrt(bytes / most));
        page_say(line, "title", NULL, "%.40s – %.40s, %s%s%s: %s, %s in use",
                 grid->vertices[link->from].name, grid->vertices[link->to].name,
                 rate_text(link->rate).text, link->rate_back ? " and back " : "",
                 link->rate_back ? rate_text(link->rate_back).text : "", size_of(bytes).text,
                 percent_of(load).text);
    }
}

static void draw_vertices(xmlNodePtr svg, const struct topology *grid, const struct point *points)
{
    const double largest = grid->vertex_count > CROWD ? 5 : 9;
    double most = 1;

    for (int32_t i = 0; i < grid->site_count; i++)
        most = fmax(most, grid->sites[i].cores);
    for (int32_t i = 0; i < grid->vertex_count; i++) {
        const struct vertex *vertex = &grid->vertices[i];
        const int32_t cores = vertex->site == NONE ? 0 : grid->sites[vertex->site].cores;
        xmlNodePtr circle = page_add(svg, "circle", vertex->site == NONE ? "router" : "site");

        page_set_share(circle, "cx", place(points[i]).x);
        page_set_share(circle, "cy", place(points[i]).y);
        page_set(circle, "r", "%.1f", largest * (cores ? 0.4 + 0.6 * sqrt(cores / most) : 0.7));
        page_say(circle, "title", NULL, "%.40s: %s%s", vertex->name,
                 vertex->site == NONE ? "" : count_of(cores).text,
                 vertex->site == NONE ? "router" : " cores");
    }
}

static bool collides(const struct map_label *label, const struct map_label *others, int32_t count,
                     double width)
{
    const double room = width * fmin(label->at.x, 1 - label->at.x) + LINE_HEIGHT;

    for (int32_t i = 0; i < count; i++)
        if ((width == WIDE || !others[i].only_wide) &&
            fabs(label->at.y - others[i].at.y) * HEIGHT < LINE_HEIGHT &&
            fabs(label->at.x - others[i].at.x) * width < (label->width + others[i].width) / 2)
            return true;
    return label->width / 2 > room;
}

/* Those at the most loaded links go first. */
static void draw_names(xmlNodePtr svg, const struct run_survey *survey, const struct point *points)
{
    const struct topology *grid = survey->replay.grid;
    g_autofree double *interest = g_new0(double, (gsize)grid->vertex_count);
    struct map_label labels[MAX_LABELS];
    int32_t count = 0;

    for (int32_t i = 0; i < grid->vertex_count; i++) {
        interest[i] = 1;
        for (int32_t j = 0; j < grid->vertices[i].links.count; j++)
            interest[i] =
                fmax(interest[i], 1 + link_load(survey, grid->vertices[i].links.items[j]));
    }

    g_autoptr(GArray) chosen = largest_of(interest, grid->vertex_count,
                                          grid->vertex_count > CROWD ? MAX_LABELS / 4 : MAX_LABELS);

    for (guint i = 0; i < chosen->len; i++) {
        const int32_t vertex = g_array_index(chosen, int32_t, i);
        g_autofree char *name = chart_short_name(grid->vertices[vertex].name, NAME_LENGTH);
        struct map_label label = { place(points[vertex]),
                                   LETTER_WIDTH * (double)(g_utf8_strlen(name, -1) + 1), false };

        label.at.x += points[vertex].x * 0.04;
        label.at.y += (points[vertex].y > 0.01 ? 19 : -19) / HEIGHT;
        if (collides(&label, labels, count, WIDE))
            continue;
        label.only_wide = collides(&label, labels, count, NARROW);
        labels[count++] = label;

        xmlNodePtr text = page_say(svg, "text", label.only_wide ? "name wide" : "name", "%s", name);

        page_set_share(text, "x", label.at.x);
        page_set_share(text, "y", label.at.y);
    }
}

static void list_busiest(xmlNodePtr section, const struct run_survey *survey)
{
    const struct topology *grid = survey->replay.grid;
    g_autofree double *scores = g_new(double, 2 * (gsize)grid->link_count);

    /* Unlimited links follow the others, by their bytes. */
    for (int32_t hop = 0; hop < 2 * grid->link_count; hop++)
        scores[hop] =
            resource_load(survey, hop_at(survey, hop)) + hop_at(survey, hop)->bytes * 1e-30;

    g_autoptr(GArray) hops = largest_of(scores, 2 * grid->link_count, G_MAXUINT);
    struct long_table table = {
        section, (const char *[]){ "Busiest links", ">Rate", ">Carried", ">In use", NULL },
        .count = hops->len
    };
    xmlNodePtr row;

    for (guint i = 0; i < hops->len && (row = page_row(&table)); i++) {
        const struct resource *hop = hop_at(survey, g_array_index(hops, int32_t, i));

        page_say(row, "td", NULL, "%.80s → %.80s",
                 grid->vertices[topology_hop_start(grid, hop->index)].name,
                 grid->vertices[topology_hop_end(grid, hop->index)].name);
        page_say(row, "td", "number", "%s%s",
                 grid->links[hop->index / 2].daily_count ? "up to " : "",
                 rate_text(hop->capacity).text);
        page_number(row, size_of(hop->bytes));
        page_number(row, hop->capacity == UNLIMITED ? (struct unit_text){ "-" }
                                                    : percent_of(resource_load(survey, hop)));
    }
    for (guint i = 0; i < MIN(hops->len, CHARTED_LINKS); i++) {
        const struct resource *hop = hop_at(survey, g_array_index(hops, int32_t, i));
        g_autofree char *title = g_strdup_printf(
            "Over time: %.80s → %.80s", grid->vertices[topology_hop_start(grid, hop->index)].name,
            grid->vertices[topology_hop_end(grid, hop->index)].name);

        chart_bandwidth(page_details(section, i == 0, title), survey, hop);
    }
}

void section_network(xmlNodePtr content, const struct run_survey *survey)
{
    const struct topology *grid = survey->replay.grid;
    const bool drawn = grid->vertex_count <= MAX_DRAWN && grid->link_count <= 2 * MAX_DRAWN;

    if (grid->link_count == 0)
        return;

    xmlNodePtr section = page_section(
        content, "network", "Network",
        drawn
            ? "A link's colour is the share that it carried of what it could have, over the whole "
              "window and in the busier direction. Its width shows the bytes carried. Dots are "
              "sites, larger for more cores, and rings are routers."
            : "The grid is too large to draw.");

    if (drawn) {
        g_autofree struct point *points = layout_grid(grid);
        xmlNodePtr figure = chart_figure(section, "network");
        xmlNodePtr legend = chart_legend(figure);
        xmlNodePtr svg = chart_frame(figure, "The grid's sites and links");

        draw_links(svg, legend, survey, points);
        draw_vertices(svg, grid, points);
        draw_names(svg, survey, points);
    }
    list_busiest(section, survey);
}
