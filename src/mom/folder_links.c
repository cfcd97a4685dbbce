#include "mom/folder_links.h"

#include "lib/base/units.h"
#include "mom/copy.h"
#include "mom/environment.h"
#include "mom/files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define FOLLOW_INTERVAL (SECOND / 4)
/* A large folder is looked at less often: for one part in so many of the time. */
#define FOLLOW_THRIFT 100
/* A file system's times may be this coarse. */
#define TIME_GRAIN (2 * SECOND)

struct folder_links {
    char *start, *private;
    struct ledger *ledger;
    GHashTable *names;
    GPtrArray *patterns;
    int64_t looked;  /* the real time up to which they have followed */
    int64_t changed; /* the start folder's, as last seen */
    int64_t due;
};

static int64_t microseconds(struct timespec time)
{
    return time.tv_sec * SECOND + time.tv_nsec / 1000;
}

/* No file that is written from now on has an earlier time. */
static int64_t file_time_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return microseconds(now);
}

/* real is a name in the start folder, and own is the same in the private one. */
typedef void pair_handler(struct folder_links *links, const char *real, const char *own,
                          void *context);

static void for_each_in(struct folder_links *links, const char *folder, pair_handler *handle,
                        void *context)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *real = g_build_filename(links->start, name, NULL);
        g_autofree char *own = g_build_filename(links->private, name, NULL);
        bool skipped =
            g_hash_table_contains(links->names, name) || g_str_has_prefix(name, STAGING_PREFIX);

        for (guint i = 0; !skipped && i < links->patterns->len; i++)
            skipped = fnmatch(links->patterns->pdata[i], name, FNM_PERIOD) == 0;
        if (!skipped)
            handle(links, real, own, context);
    }
}

static bool is_plain(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* A link that the job has removed stays away. */
static void add_link(struct folder_links *links, const char *real, const char *own,
                     G_GNUC_UNUSED void *context)
{
    if (!ledger_is_linked(links->ledger, own, real) && is_plain(real) && link(real, own) == 0)
        ledger_note_link(links->ledger, own);
}

/* The kernel grants this lease only on a file that nobody has open for writing. */
static bool may_be_written(const char *path)
{
    const int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    const bool idle =
        fd >= 0 && fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) == 0;

    if (fd >= 0)
        close(fd);
    return !idle;
}

/* A file that the job may have written since it left the start folder is now the job's. One that it
 * may write to yet keeps a hidden name. */
static void retire_link(struct folder_links *links, const char *real, const char *own,
                        G_GNUC_UNUSED void *context)
{
    struct stat status;

    if (!ledger_is_linked(links->ledger, own, own) || ledger_is_linked(links->ledger, own, real))
        return;
    ledger_forget_link(links->ledger, own);
    if (lstat(own, &status) < 0 || microseconds(status.st_mtim) >= links->looked)
        return;

    g_autofree char *hidden = g_strdup_printf("%s/" STAGING_PREFIX "gone-%" PRIu64, links->private,
                                              (uint64_t)status.st_ino);
    g_autofree char *fresh = g_build_filename(links->private, STAGING_PREFIX "fresh", NULL);

    if (may_be_written(own) && link(own, hidden) == 0)
        ledger_note_link(links->ledger, hidden);
    if (is_plain(real) && link(real, fresh) == 0 && rename(fresh, own) == 0)
        ledger_note_link(links->ledger, own);
    else
        unlink(own);
}

static void follow(struct folder_links *links)
{
    const int64_t now = file_time_now();
    struct stat status;

    if (stat(links->start, &status) < 0)
        return;
    if (microseconds(status.st_mtim) != links->changed ||
        links->changed + TIME_GRAIN > links->looked) {
        for_each_in(links, links->private, retire_link, NULL);
        for_each_in(links, links->start, add_link, NULL);
    }
    links->changed = microseconds(status.st_mtim);
    links->looked = now;
}

int64_t folder_links_follow(struct folder_links *links, int64_t now)
{
    if (links && now >= links->due) {
        follow(links);
        links->due = now + MAX(FOLLOW_INTERVAL, (g_get_monotonic_time() - now) * FOLLOW_THRIFT);
    }
    return links ? links->due : NEVER;
}

struct folder_links *folder_links_make(const struct run *run, struct ledger *ledger,
                                       GHashTable *names, GPtrArray *patterns)
{
    struct folder_links *links = g_new(struct folder_links, 1);
    g_autoptr(GDir) staged = g_dir_open(run->job_folder, 0, NULL);

    *links = (struct folder_links){ .start = g_strdup(environment_start_folder(run)),
                                    .private = g_strdup(run->job_folder),
                                    .ledger = ledger,
                                    .names = g_hash_table_ref(names),
                                    .patterns = g_ptr_array_ref(patterns) };
    for (const char *name; staged && (name = g_dir_read_name(staged));)
        g_hash_table_add(names, g_strdup(name));
    folder_links_follow(links, g_get_monotonic_time());
    return links;
}

void folder_links_destroy(struct folder_links *links)
{
    if (!links)
        return;
    g_free(links->start);
    g_free(links->private);
    g_hash_table_unref(links->names);
    g_ptr_array_unref(links->patterns);
    g_free(links);
}

static void pass_on_removal(struct folder_links *links, const char *real, const char *own,
                            void *notes)
{
    if (ledger_is_linked(links->ledger, own, real) && !ledger_is_linked(links->ledger, own, own))
        displace(real, notes);
}

/* What others have written and removed must not come back as the job's. */
void folder_links_pass_on_removals(struct folder_links *links, GString *notes)
{
    for_each_in(links, links->private, retire_link, NULL);
    for_each_in(links, links->start, pass_on_removal, notes);
}
