#include "grid/booking/trial.h"

#include "grid/booking/books.h"

/* Comparing more claims with each other costs more than taking them. */
#define MOST_COMPARED 32

void trial_begin(struct trial_booking *trial, struct grid *grid, const struct tables *tables)
{
    trial->tables = tables == grid->firm ? grid->books->firm : grid->books->idle;
    trial->claims.count = trial->taken = 0;
}

int64_t trial_add_bytes(struct trial_booking *trial, int32_t resource, int64_t bytes)
{
    const int64_t now = *trial->tables->now;

    for (int32_t i = 0; i < trial->claims.count; i++) {
        struct claim *claim = &trial->claims.items[i];
        const int64_t before = claim->amount;

        if (claim->resource == resource && claim->start == claim->end) {
            claim->amount = later_by(before, bytes);
            return before;
        }
    }
    LIST_APPEND(trial->claims, ((struct claim){ resource, now, now, bytes }));
    return 0;
}

static bool overbooks(struct trial_booking *trial, const struct claim *claim)
{
    const struct profile *profile = &trial->tables->profiles[claim->resource];
    int64_t at_most = 0; /* of what is yet to be taken in its span */
    int64_t throughout = 0;

    if (trial->claims.count - trial->taken > MOST_COMPARED)
        trial_take(trial);
    for (int32_t i = trial->taken; i < trial->claims.count; i++) {
        const struct claim *other = &trial->claims.items[i];

        if (other->resource != claim->resource || other->start == other->end)
            continue;
        at_most = later_by(at_most, other->amount);
        if (other->start <= claim->start && other->end >= MAX(claim->end, claim->start + 1))
            throughout = later_by(throughout, other->amount);
    }

    const int64_t least = profile_min(profile, claim->start, claim->end);

    if (least < throughout || least >= at_most)
        return least < throughout;
    trial_take(trial);
    return profile_min(profile, claim->start, claim->end) < 0;
}

void trial_find_overbooked(struct trial_booking *trial, struct grid *grid,
                           struct index_list *overbooked)
{
    const struct claim *claims = trial->claims.items;
    const int32_t first = trial->taken;
    int64_t *wanted = grid->books->wanted;

    overbooked->count = 0;
    for (int32_t i = first; i < trial->claims.count; i++)
        wanted[claims[i].resource] = later_by(wanted[claims[i].resource], claims[i].amount);
    for (int32_t i = 0; i < trial->claims.count; i++) {
        const int32_t resource = claims[i].resource;

        if (!profile_always_has(&trial->tables->profiles[resource], wanted[resource]) &&
            !index_list_has(overbooked, resource) && overbooks(trial, &claims[i]))
            index_list_add(overbooked, resource);
    }
    for (int32_t i = first; i < trial->claims.count; i++)
        wanted[claims[i].resource] = 0;
}
