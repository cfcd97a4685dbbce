/* array.h - growth for plain typed arrays. */
#ifndef PBSGRID_BASE_ARRAY_H
#define PBSGRID_BASE_ARRAY_H

#include <glib.h>

/* A list keeps its room when it is emptied, for use again and again. Zero it to start. */
#define LIST_OF(type) \
    struct { \
        __typeof__(type) *items; \
        int32_t count, capacity; \
    }

#define LIST_RESERVE(list, wanted) \
    do { \
        if ((list).capacity < (wanted)) { \
            (list).capacity = MAX((wanted), 2 * (list).capacity); \
            (list).items = \
                g_renew(__typeof__(*(list).items), (list).items, (gsize)(list).capacity); \
        } \
    } while (0)

#define LIST_APPEND(list, value) \
    do { \
        LIST_RESERVE(list, (list).count + 1); \
        (list).items[(list).count] = (value); \
        (list).count++; \
    } while (0)

/* Removes the first item that equals value, if any, and keeps the order. */
#define LIST_REMOVE(list, value) \
    do { \
        int32_t at_ = 0; \
        while (at_ < (list).count && (list).items[at_] != (value)) \
            at_++; \
        if (at_ < (list).count) \
            for ((list).count--; at_ < (list).count; at_++) \
                (list).items[at_] = (list).items[at_ + 1]; \
    } while (0)

#define LIST_FREE(list) \
    do { \
        g_free((list).items); \
        (list).items = NULL; \
        (list).count = (list).capacity = 0; \
    } while (0)

#endif
