#include "mom/hook_copies.h"

#include "lib/script/site_settings.h"
#include "lib/wire/ownership.h"
#include "live/folder.h"
#include "live/removal.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define PRESETUP "presetup"
#define FOR_ALL (S_IRWXU | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH)

struct hook_copies {
    char *folder;
    GHashTable *refusals;  /* texts, by the path of the empty file */
    GHashTable *originals; /* the paths of root's hooks, by the name of the empty file */
};

/* refusal is NULL for a file that is sound. */
static int put(const struct hook_copies *copies, const char *name, const char *text, gsize length,
               const char *refusal, struct error *err)
{
    g_autofree char *path = g_build_filename(copies->folder, name, NULL);
    g_autoptr(GError) failure = NULL;

    if (refusal)
        g_hash_table_insert(copies->refusals, g_strdup(path), g_strdup(refusal));
    if (!g_file_set_contents_full(path, refusal ? "" : text, refusal ? 0 : (gssize)length,
                                  G_FILE_SET_CONTENTS_NONE, FOR_ALL, &failure))
        return error_set(err, ERR_SYSTEM, "%s", failure->message);
    if (chmod(path, FOR_ALL) < 0)
        return error_set(err, ERR_SYSTEM, "cannot share %s: %s", path, g_strerror(errno));
    return 0;
}

/* What root has kept to itself may hold a secret, or count on root's powers. */
static int read_hook(const char *path, char **text, gsize *length, struct error *err)
{
    g_autoptr(GError) failure = NULL;
    struct stat status;

    if (ownership_check_program(path, err) < 0)
        return -1;
    if (stat(path, &status) < 0 || !(status.st_mode & S_IROTH))
        return error_set(err, ERR_STATE,
                         "it runs as the job's owner, and other users may not read %s", path);
    if (!g_file_get_contents(path, text, length, &failure))
        return error_set(err, ERR_SYSTEM, "%s", failure->message);
    return 0;
}

static bool runs_as_owner(const char *name)
{
    const char *kind_end = strchrnul(name, '.');

    return strcmp(kind_end, ".user") == 0 || g_str_has_prefix(kind_end, ".user.");
}

static int copy_hook(const struct hook_copies *copies, const char *path, const char *name,
                     struct error *err)
{
    g_autofree char *text = NULL;
    gsize length = 0;
    struct error cause;
    const bool sound = (runs_as_owner(name) ? read_hook(path, &text, &length, &cause)
                                            : ownership_check_program(path, &cause)) == 0;

    if (sound && !runs_as_owner(name))
        g_hash_table_insert(copies->originals, g_strdup(name), g_strdup(path));
    return put(copies, name, text ? text : "", length, sound ? NULL : cause.message, err);
}

/* Only the settings that concern hooks are shown to the user. */
static int copy_config(const struct hook_copies *copies, const char *folder, struct error *err)
{
    g_autofree char *path = g_build_filename(folder, HOOKS_CONFIG, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    struct attribute_list config = { 0 };
    struct error cause;

    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return 0;

    const bool sound = ownership_check(path, folder, TRUST_TO_SERVE, &cause) == 0 &&
                       site_settings_load(&config, path, &cause) == 0;
    const char *alarm = attributes_value(&config, "$PROLOGALARM", NULL);
    const char *named = attributes_value(&config, "$PRESETUP_PROLOGUE", NULL);
    g_autofree char *first = sound && named ? g_canonicalize_filename(named, folder) : NULL;

    if (alarm)
        g_string_append_printf(text, "$prologalarm %s\n", alarm);
    if (first)
        g_string_append(text, "$presetup_prologue " PRESETUP "\n");
    attributes_clear(&config);
    if (first && copy_hook(copies, first, PRESETUP, err) < 0)
        return -1;
    return put(copies, HOOKS_CONFIG, text->str, text->len, sound ? NULL : cause.message, err);
}

int hook_copies_make(struct lodging *lodging, const struct setting *setting, struct error *err)
{
    g_autofree char *folder = hooks_folder(setting);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    struct hook_copies *copies = lodging->hooks = g_new(struct hook_copies, 1);

    *copies =
        (struct hook_copies){ g_build_filename(lodging->top, "hooks", NULL),
                              g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                              g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) };
    if (!entries || mkdir(copies->folder, FOR_ALL) < 0 || chmod(copies->folder, FOR_ALL) < 0)
        return error_set(err, ERR_SYSTEM, "cannot copy the hooks of %s: %s", folder,
                         g_strerror(errno));
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        if ((g_str_has_prefix(name, "prologue") || g_str_has_prefix(name, "epilogue")) &&
            g_file_test(path, G_FILE_TEST_EXISTS) && copy_hook(copies, path, name, err) < 0)
            return -1;
    }
    return copy_config(copies, folder, err);
}

void hook_copies_remove(struct lodging *lodging)
{
    struct hook_copies *copies = g_steal_pointer(&lodging->hooks);

    if (!copies)
        return;
    remove_tree(copies->folder, NULL, NULL);
    g_hash_table_destroy(copies->refusals);
    g_hash_table_destroy(copies->originals);
    g_free(copies->folder);
    g_free(copies);
}

char *hooks_folder(const struct setting *setting)
{
    return setting->lodging ? g_strdup(setting->lodging->hooks->folder)
                            : g_build_filename(setting->system, FOLDER_MOM_PRIVATE, NULL);
}

bool hook_copies_need_root(const struct lodging *lodging)
{
    return g_hash_table_size(lodging->hooks->originals) > 0;
}

const char *hook_copies_original(const struct lodging *lodging, const char *name)
{
    return g_hash_table_lookup(lodging->hooks->originals, name);
}

int hook_copy_check(const struct setting *setting, const char *path, struct error *err)
{
    const char *refusal =
        setting->lodging ? g_hash_table_lookup(setting->lodging->hooks->refusals, path) : NULL;

    return refusal ? error_set(err, ERR_STATE, "%s", refusal) : 0;
}
