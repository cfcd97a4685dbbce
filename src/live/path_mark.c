#include "live/path_mark.h"

#include "lib/wire/surroundings.h"

#include <glib.h>
#include <string.h>

char *path_mark(const char *folder)
{
    g_autofree char *escaped = g_uri_escape_string(folder, "/", false);

    return g_strconcat(PATH_MARK, escaped, NULL);
}

char *path_without_other_marks(const char *path, const char *folder)
{
    g_autofree char *own = path_mark(folder);
    g_auto(GStrv) entries = g_strsplit(path, ":", -1);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();

    for (char **entry = entries; *entry; entry++)
        if (!g_str_has_prefix(*entry, PATH_MARK "/") || strcmp(*entry, own) == 0)
            g_ptr_array_add(kept, *entry);
    g_ptr_array_add(kept, NULL);
    return g_strjoinv(":", (char **)kept->pdata);
}
