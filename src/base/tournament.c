#include "base/tournament.h"

#include <glib.h>

static void double_places(struct tournament *tournament)
{
    const size_t old = tournament->places;
    const size_t places = MAX(1, 2 * old);
    wide_key *tree = g_new(wide_key, 2 * places);

    for (size_t i = 0; i < places; i++)
        tree[places + i] = i < old ? tournament->tree[old + i] : NO_KEY;
    for (size_t node = places - 1; node > 0; node--)
        tree[node] = MIN(tree[2 * node], tree[2 * node + 1]);
    g_free(tournament->tree);
    *tournament = (struct tournament){ tree, places };
}

void tournament_set(struct tournament *tournament, size_t place, wide_key key)
{
    while (place >= tournament->places)
        double_places(tournament);

    wide_key *tree = tournament->tree;
    size_t node = tournament->places + place;

    if (tree[node] == key)
        return;
    /* To stop where a node keeps its key would cost more in branches that cannot be predicted. */
    for (; node > 1; node /= 2) {
        tree[node] = key;
        key = MIN(key, tree[node ^ 1]);
    }
    tree[node] = key;
}

void tournament_clear(struct tournament *tournament)
{
    g_free(tournament->tree);
    *tournament = (struct tournament){ 0 };
}
