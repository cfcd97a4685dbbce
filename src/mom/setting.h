/* setting.h - what a mom finds out once. Paths are absolute. */
#ifndef PBSGRID_MOM_SETTING_H
#define PBSGRID_MOM_SETTING_H

#include <glib.h>
#include <stdbool.h>

typedef struct setting {
    char *system;   /* the system's folder, or a joined node's */
    char *commands; /* where a job's commands look for a system */
    char *programs; /* the folder of qsub and the rest */
    char *home;
    bool homeless;                 /* home is only a folder of the system's, and may go with that */
    char *shell;                   /* the account's, which may be no shell at all */
    bool joined;                   /* the server is on another machine */
    const struct lodging *lodging; /* NULL unless this process was root's, and is now a user's */
} setting_t;

/* Call it in that folder. */
void setting_find(struct setting *setting);
void setting_clear(struct setting *setting);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(setting_t, setting_clear)

#endif
