#include "mom/folder_links.h"

#include "lib/base/units.h"
#include "mom/copy.h"
#include "mom/environment.h"
#include "mom/files.h"
#include "mom/folder_choice.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define FOLLOW_INTERVAL (SECOND / 4)
/* A large folder is looked at less often: for one part in so many of the time. */
#define FOLLOW_THRIFT 100
/* A file system's times may be this coarse. */
#define TIME_GRAIN (2 * SECOND)

/* A folder that is followed: the start folder, or one within it. */
struct pair {
    char *real, *own;
    int64_t changed; /* the real one's time as last seen, or NEVER */
    bool due;        /* in the present look */
    bool measured;   /* with all that is in it, in the present look */
};

struct folder_links {
    char *private;
    struct ledger *ledger;
    struct folder_choice *choice;
    GHashTable *names;
    GPtrArray *patterns;
    GPtrArray *pairs; /* a folder comes before those in it */
    /* For each folder and symbolic link that stands for something, the inode number of that. */
    GHashTable *stand_ins;
    int64_t looked; /* the real time up to which they have followed */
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

static void add_pair(struct folder_links *links, const char *real, const char *own, bool measured)
{
    struct pair *pair = g_new(struct pair, 1);

    *pair = (struct pair){ g_strdup(real), g_strdup(own), NEVER, true, measured };
    g_ptr_array_add(links->pairs, pair);
}

static void destroy_pair(void *data)
{
    struct pair *pair = data;

    g_free(pair->real);
    g_free(pair->own);
    g_free(pair);
}

static const char *name_of(const struct folder_links *links, const char *own)
{
    return own + strlen(links->private) + 1;
}

/* real is an entry of a pair's real folder, and own is the same in its private one. */
typedef void entry_handler(struct folder_links *links, const char *real, const char *own,
                           void *context);

/* folder is either of the pair's. */
static void for_each_in(struct folder_links *links, const struct pair *pair, const char *folder,
                        entry_handler *handle, void *context)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        g_autofree char *real = g_build_filename(pair->real, entry, NULL);
        g_autofree char *own = g_build_filename(pair->own, entry, NULL);
        const char *name = name_of(links, own);
        bool skipped =
            g_hash_table_contains(links->names, name) || g_str_has_prefix(entry, STAGING_PREFIX);

        for (guint i = 0; !skipped && i < links->patterns->len; i++)
            skipped = fnmatch(links->patterns->pdata[i], name, FNM_PATHNAME | FNM_PERIOD) == 0;
        if (!skipped)
            handle(links, real, own, context);
    }
}

static bool is_plain(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* The job has neither removed nor replaced it. */
static bool is_intact(const struct folder_links *links, const char *own)
{
    return strcmp(own, links->private) == 0 || ledger_is_linked(links->ledger, own, own);
}

/* ---- Adding ---- */

static void note_stand_in(struct folder_links *links, const char *own, const struct stat *real)
{
    g_hash_table_insert(links->stand_ins, g_strdup(own),
                        g_memdup2(&real->st_ino, sizeof real->st_ino));
}

static bool stands_for(const struct folder_links *links, const char *own, const char *real)
{
    const ino_t *inode = g_hash_table_lookup(links->stand_ins, own);
    struct stat status;

    return inode && lstat(real, &status) == 0 && status.st_ino == *inode;
}

/* Whether a symbolic link would lead to the same in the private folder. */
static bool keeps_its_meaning(const struct folder_links *links, const char *real, const char *own)
{
    g_autofree char *text = g_file_read_link(real, NULL);
    g_autofree char *folder = g_path_get_dirname(own);
    g_autofree char *target = text ? g_canonicalize_filename(text, folder) : NULL;

    return target && (g_path_is_absolute(text) || is_within(target, links->private));
}

/* A folder that is there already, made by staging or by the job, is filled. */
static bool add_folder(struct folder_links *links, const struct pair *above, const char *real,
                       const char *own, const struct stat *status)
{
    const bool present = is_real_folder(own);

    if (!present && (file_exists(own) || !folder_choice_allows(links->choice, real) ||
                     !(above->measured || folder_choice_affords(links->choice, real)) ||
                     mkdir(own, S_IRWXU) < 0))
        return false;
    chmod(own, (status->st_mode & ALLPERMS) | S_IRWXU);
    add_pair(links, real, own, !present);
    return true;
}

/* What the job has removed stays away. */
static void add_entry(struct folder_links *links, const char *real, const char *own, void *above)
{
    struct stat status;

    if (ledger_is_linked(links->ledger, own, real) || stands_for(links, own, real) ||
        lstat(real, &status) < 0 ||
        (g_hash_table_contains(links->stand_ins, own) && file_exists(own)))
        return;
    if (!S_ISDIR(status.st_mode) &&
        (!S_ISLNK(status.st_mode) || keeps_its_meaning(links, real, own)) && link(real, own) == 0) {
        g_hash_table_remove(links->stand_ins, own);
        ledger_note_link(links->ledger, own);
    } else if ((S_ISDIR(status.st_mode) && add_folder(links, above, real, own, &status)) ||
               symlink(real, own) == 0) {
        note_stand_in(links, own, &status);
        ledger_note_link(links->ledger, own);
    }
}

/* ---- Retiring ---- */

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
static void retire_file(struct folder_links *links, const char *real, const char *own)
{
    struct stat status;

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

/* A folder in which the job has left something stays. */
static void retire_entry(struct folder_links *links, const char *real, const char *own,
                         G_GNUC_UNUSED void *context)
{
    struct stat status;

    if (!is_intact(links, own) || ledger_is_linked(links->ledger, own, real))
        return;

    const bool stands_in = g_hash_table_contains(links->stand_ins, own);
    if (!stands_in && is_plain(own)) {
        retire_file(links, real, own);
    } else if (stands_in && lstat(real, &status) == 0 &&
               (S_ISDIR(status.st_mode) || !is_real_folder(own))) {
        note_stand_in(links, own, &status);
    } else if (remove(own) == 0) {
        ledger_forget_link(links->ledger, own);
        g_hash_table_remove(links->stand_ins, own);
    }
}

/* ---- Following ---- */

static int64_t time_of(const char *folder)
{
    struct stat status;

    return stat(folder, &status) == 0 ? microseconds(status.st_mtim) : NEVER;
}

static bool is_due(const struct folder_links *links, struct pair *pair)
{
    const int64_t changed = time_of(pair->real);

    if ((changed == pair->changed && (changed == NEVER || changed + TIME_GRAIN <= links->looked)) ||
        !is_intact(links, pair->own))
        return false;
    pair->changed = changed;
    return true;
}

static void follow(struct folder_links *links)
{
    const int64_t now = file_time_now();
    const struct pair *start = links->pairs->pdata[0];

    if (time_of(start->real) == NEVER)
        return;
    /* A folder is emptied before the one above it is looked at. */
    for (guint i = links->pairs->len; i-- > 0;) {
        struct pair *pair = links->pairs->pdata[i];

        pair->measured = false;
        pair->due = is_due(links, pair);
        if (pair->due)
            for_each_in(links, pair, pair->own, retire_entry, NULL);
    }
    for (guint i = links->pairs->len; i-- > 1;)
        if (!g_hash_table_contains(links->stand_ins, ((struct pair *)links->pairs->pdata[i])->own))
            g_ptr_array_remove_index(links->pairs, i);
    for (guint i = 0; i < links->pairs->len; i++) {
        struct pair *pair = links->pairs->pdata[i];

        if (pair->due && pair->changed == NEVER)
            pair->changed = time_of(pair->real);
        if (pair->due)
            for_each_in(links, pair, pair->real, add_entry, pair);
    }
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

    *links = (struct folder_links){
        .private = g_strdup(run->job_folder),
        .ledger = ledger,
        .choice = folder_choice_create(run),
        .names = g_hash_table_ref(names),
        .patterns = g_ptr_array_ref(patterns),
        .pairs = g_ptr_array_new_with_free_func(destroy_pair),
        .stand_ins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    add_pair(links, environment_start_folder(run), run->job_folder, false);
    follow(links);
    links->due = g_get_monotonic_time() + FOLLOW_INTERVAL;
    return links;
}

void folder_links_destroy(struct folder_links *links)
{
    if (!links)
        return;
    g_free(links->private);
    folder_choice_destroy(links->choice);
    g_hash_table_unref(links->names);
    g_ptr_array_unref(links->patterns);
    g_ptr_array_unref(links->pairs);
    g_hash_table_destroy(links->stand_ins);
    g_free(links);
}

/* ---- The run's end ---- */

/* Such as a stage-out, or another job's output. */
static bool has_news(const struct folder_links *links, const char *real)
{
    for (guint i = 0; i < links->pairs->len; i++) {
        const struct pair *pair = links->pairs->pdata[i];

        if (is_within(pair->real, real) && time_of(pair->real) != pair->changed)
            return true;
    }
    return false;
}

/* A folder that has gained something since the job removed it stays, and loses file by file. */
static void pass_on_removal(struct folder_links *links, const char *real, const char *own,
                            void *notes)
{
    if (!is_intact(links, own) && (ledger_is_linked(links->ledger, own, real) ||
                                   (stands_for(links, own, real) && !has_news(links, real))))
        displace(real, notes);
}

/* What others have written and removed must not come back as the job's. */
void folder_links_pass_on_removals(struct folder_links *links, GString *notes)
{
    for (guint i = links->pairs->len; i-- > 0;) {
        const struct pair *pair = links->pairs->pdata[i];

        if (is_intact(links, pair->own))
            for_each_in(links, pair, pair->own, retire_entry, NULL);
    }
    for (guint i = 0; i < links->pairs->len; i++) {
        const struct pair *pair = links->pairs->pdata[i];

        for_each_in(links, pair, pair->real, pass_on_removal, notes);
    }
}
