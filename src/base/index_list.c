#include "base/index_list.h"

#include "base/array.h"

void index_list_add(struct index_list *list, int32_t item)
{
    LIST_APPEND(*list, item);
}

bool index_list_has(const struct index_list *list, int32_t item)
{
    for (int32_t i = 0; i < list->count; i++)
        if (list->items[i] == item)
            return true;
    return false;
}

void index_list_clear(struct index_list *list)
{
    g_free(list->items);
    *list = (struct index_list){ 0 };
}
