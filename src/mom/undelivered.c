#include "mom/undelivered.h"

#include "lib/wire/trust.h"
#include "live/folder.h"
#include "mom/copy.h"
#include "mom/files.h"
#include "mom/lodging.h"

#include <sys/stat.h>

static bool keep_in(const char *folder, const char *leaf, const char *path, GString *failures)
{
    g_autofree char *wanted = g_build_filename(folder, leaf, NULL);
    g_autofree char *kept = free_name(wanted);

    if (move_checked(path, kept, NULL) < 0)
        return false;
    g_string_append_printf(failures, UNDELIVERED_KEPT "%s\n", kept);
    return true;
}

static bool keep_in_system(const struct setting *setting, const char *leaf, const char *path,
                           GString *failures)
{
    g_autofree char *folder = g_build_filename(setting->system, FOLDER_UNDELIVERED, NULL);

    mkdir(folder, S_IRWXU);
    return trust_path(setting->system, FOLDER_UNDELIVERED, TRUST_TO_SERVE, NULL) > 0 &&
           keep_in(folder, leaf, path, failures);
}

void undelivered_keep(const struct setting *setting, const char *id, const char *name,
                      const char *path, GString *failures)
{
    const struct lodging *lodging = setting->lodging;
    g_autofree char *leaf = g_strconcat(id, ".", name, NULL);

    if (!(!lodging && keep_in_system(setting, leaf, path, failures)) &&
        !keep_in(setting->home, leaf, path, failures) &&
        !(lodging && keep_in(lodging->kept, leaf, path, failures)))
        g_string_append_printf(failures, "What was not delivered cannot be moved from %s\n", path);
}
