/* amounts.h - lists such as "fpga=2 ssd=1tb", in which a node offers consumable resources and a job
 * uses them. An amount is a whole number or a size. Any list may be NULL. */
#ifndef PBSGRID_AMOUNTS_H
#define PBSGRID_AMOUNTS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Zero it to start. name points into the list, and is not ended. */
struct amount {
    const char *name;
    size_t name_length;
    int64_t value;
    const char *next; /* where the entry ends */
};

/* Moves to the next entry that is an amount. Spaces or colons part the entries, so that it reads a
 * chunk's properties too. */
bool amounts_next(const char *list, struct amount *amount);

bool amount_is_of(const struct amount *amount, const char *name);

/* The sum of the entries of that name; 0 without any. */
int64_t amounts_of(const char *list, const char *name);

void amounts_append(GString *list, const char *name, int64_t value);

#endif
