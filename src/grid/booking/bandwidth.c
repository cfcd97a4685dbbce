#include "grid/booking/bandwidth.h"

#include "grid/booking/books.h"
#include "grid/state/wait_lists.h"

/* Shared transfers get what is left. */
static void tell_sharers(struct grid *grid, const claim_list *claims)
{
    for (int32_t i = 0; i < claims->count; i++)
        fair_share_note(grid->fair_share, claims->items[i].resource);
}

static void count_releases(struct grid *grid, const claim_list *claims)
{
    for (int32_t i = 0; i < claims->count; i++)
        grid->books->releases[claims->items[i].resource]++;
}

/* Most bookings that fail do so where they begin, which spares taking and returning them. */
static bool one_cannot_begin(const struct grid *grid, const claim_list *claims)
{
    for (int32_t i = 0; i < claims->count; i++) {
        const struct claim *claim = &claims->items[i];
        const struct profile *profile = &grid->firm->profiles[claim->resource];

        if (claim->start >= grid->now && !profile_always_has(profile, claim->amount) &&
            profile_min(profile, claim->start, claim->start) < claim->amount)
            return true;
    }
    return false;
}

bool bandwidth_book(struct grid *grid, const claim_list *claims)
{
    tell_sharers(grid, claims);
    return !one_cannot_begin(grid, claims) && tables_book(grid->books->firm, claims) == NONE;
}

bool bandwidth_exchange(struct grid *grid, const claim_list *old, const claim_list *wanted)
{
    tables_release(grid->books->firm, old);
    if (!bandwidth_book(grid, wanted)) {
        tables_take(grid->books->firm, old, 0);
        return false;
    }
    tell_sharers(grid, old);
    count_releases(grid, old);
    bandwidth_expire(grid, old);
    return true;
}

void bandwidth_restore(struct grid *grid, const claim_list *claims)
{
    tell_sharers(grid, claims);
    tables_take(grid->books->firm, claims, 0);
}

void bandwidth_release(struct grid *grid, const claim_list *claims)
{
    tell_sharers(grid, claims);
    tables_release(grid->books->firm, claims);
    count_releases(grid, claims);
    bandwidth_expire(grid, claims);
}

void bandwidth_expire(struct grid *grid, const claim_list *claims)
{
    for (int32_t i = 0; i < claims->count; i++) {
        const int32_t storage = claims->items[i].resource - grid->firm->first_storage;

        wait_lists_wake_resource(grid, claims->items[i].resource);
        /* A booked job may have lacked only the bandwidth for its reading. */
        if (storage < grid->topology->storage_count)
            wait_lists_wake_booked(grid, grid->topology->storage[storage].site);
    }
}

void reading_claims(const struct tables *tables, const struct allocation *nodes, int64_t end,
                    int32_t storage, int64_t rate, claim_list *claims)
{
    if (storage == NONE)
        return;
    tables_claim(tables, claims,
                 (struct claim){ tables_storage(tables, storage), nodes->start, end, rate });
    tables_claim(tables, claims,
                 (struct claim){ tables_node(tables, nodes->shares.items[0].node, NODE_PORT),
                                 nodes->start, end, rate });
}
