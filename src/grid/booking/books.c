#include "grid/booking/books.h"

#include "grid/state/discipline.h"

void books_open(struct grid *grid)
{
    struct books *books = g_new0(struct books, 1);

    grid->books = books;
    grid->firm = books->firm = tables_create(grid->topology, &grid->now);
    grid->idle = books->idle = tables_create(grid->topology, &grid->now);
    if (grid->options.discipline->promises)
        grid->promised = books->promised = tables_create(grid->topology, &grid->now);
    grid->releases = books->releases = g_new(int64_t, (gsize)books->firm->count);
    for (int32_t i = 0; i < books->firm->count; i++)
        books->releases[i] = 1;
    books->wanted = g_new0(int64_t, (gsize)books->firm->count);
    books->slots = g_new0(slot_list, (gsize)grid->topology->node_count);
}

void books_close(struct grid *grid)
{
    struct books *books = grid->books;

    tables_destroy(books->firm);
    tables_destroy(books->idle);
    tables_destroy(books->promised);
    for (int32_t i = 0; i < grid->topology->node_count; i++)
        LIST_FREE(books->slots[i]);
    g_free(books->releases);
    g_free(books->wanted);
    g_free(books->slots);
    LIST_FREE(books->node_claims);
    g_free(books);
}
