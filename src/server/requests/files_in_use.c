#include "server/requests/files_in_use.h"

#include "lib/script/job_values.h"

#include <string.h>

struct file_survey {
    GHashTable *files;
    const char *user;
};

static void free_users(gpointer pointer)
{
    struct file_users *users = pointer;

    LIST_FREE(users->readers);
    LIST_FREE(users->writers);
    g_free(users);
}

static void add_staged(GHashTable *files, struct live_job *job, bool writes)
{
    g_autofree char *text =
        g_strdup(packed_value(job->attributes, writes ? "stageout" : "stagein", NULL));
    char *rest = text;
    struct staged_file staged;

    for (char *entry;
         (entry = strsep(&rest, ",")) && staged_file_split(entry, &staged, NULL) == 0;) {
        struct file_users *users = g_hash_table_lookup(files, staged.remote);

        if (!users) {
            users = g_new0(struct file_users, 1);
            g_hash_table_insert(files, g_strdup(staged.remote), users);
        }
        if (writes)
            LIST_APPEND(users->writers, job);
        else
            LIST_APPEND(users->readers, job);
    }
}

static gboolean add_family(G_GNUC_UNUSED gpointer number, gpointer value, gpointer context)
{
    const struct file_survey *survey = context;
    const struct family *family = value;
    struct live_job *job = family->members;

    if (family->size == 1 && job->state != JOB_DONE && !job->away &&
        g_strcmp0(packed_value(job->attributes, "euser", NULL), survey->user) == 0) {
        add_staged(survey->files, job, false);
        add_staged(survey->files, job, true);
    }
    return FALSE;
}

GHashTable *files_in_use(const struct batch *batch, const char *user)
{
    struct file_survey survey = {
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_users), user
    };

    g_tree_foreach(batch->jobs->families, add_family, &survey);
    return survey.files;
}
