/* live.h - what pbs_server and the verbs of a live system share. */
#ifndef PBSGRID_OPTIONS_LIVE_H
#define PBSGRID_OPTIONS_LIVE_H

#include "cmd/options/simulation.h"
#include "live/control.h"

/* The options of pbs_server, which "up" and "with" pass on to it. Zero it to start. */
typedef struct live_options {
    struct simulation simulation;
    char *dir, *clock, *name, *dialect, *nodes, *port, *tls, *max_running;
    gboolean strict, lenient, shared, execute, no_profile, empty;
    bool makes_folder;    /* set by a verb whose help is not to offer --dir */
    uint16_t port_number; /* the value of port, where that is given */
} live_options_t;

/* Parses and checks the options, which end at the first other word; argv is left with its first
 * word and that rest. */
int live_options_parse(struct live_options *options, GOptionContext *context, int *argc,
                       char ***argv, struct error *err);
void live_options_clear(struct live_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(live_options_t, live_options_clear)

/* For a verb that acts on a system: parses --dir and the verb's own entries (may be NULL), and
 * finds the system. */
int live_parse_verb(GOptionContext *context, const GOptionEntry *entries, int *argc, char ***argv,
                    struct location *location, struct error *err);
/* A usage error if argv has more than its first word. */
int live_no_operands(int argc, char **argv, struct error *err);

/* dir is the value of --dir, or NULL. */
int live_locate(const char *dir, struct location *location, struct error *err);

/* The folder of the running program, to be freed with g_free; NULL on failure. */
char *live_program_folder(struct error *err);

/* Runs the pbs_server beside this program, with count options, and --dir unless dir is NULL.
 * Returns its exit status, which is 0 once it accepts connections; it prints its own errors. */
int live_start_server(char *const *options, int count, const char *dir);

#endif
