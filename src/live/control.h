/* control.h - the commands of BATCH_CONTROL, which pbsgrid's verbs send. */
#ifndef PBSGRID_LIVE_CONTROL_H
#define PBSGRID_LIVE_CONTROL_H

#include "lib/wire/client.h"

#include <jansson.h>

#define CONTROL_UP "up"           /* its arguments are parameters (setup.h) */
#define CONTROL_ADVANCE "advance" /* by the argument CONTROL_TIME */
#define CONTROL_DRAIN "drain"
#define CONTROL_STATUS "status"   /* gives one object, with the attribute CONTROL_JSON */
#define CONTROL_FAIL "fail"       /* a CONTROL_JOB, with the status CONTROL_EXIT */
#define CONTROL_REQUEUE "requeue" /* a CONTROL_JOB */
/* The CONTROL_KIND of that CONTROL_NAME (a link: and CONTROL_OTHER_END) to CONTROL_STATE. */
#define CONTROL_SET "set"
#define CONTROL_ADD "add" /* the CONTROL_GRID, from the file of that CONTROL_NAME */
/* For each CONTROL_JOB to reach a letter of CONTROL_STATE, or with none for all to end. Unless
 * CONTROL_EXIT is empty, it gives objects of that name with each job's exit status, and one named
 * CONTROL_FAILURE with what else went wrong. It answers early, with an object CONTROL_OBSTACLE, if
 * a job cannot go on, or to give the CONTROL_FROM since which a passing state counts: ask again,
 * with those attributes added, to wait on. */
#define CONTROL_WAIT "wait"
/* Waits for the feed's records from the number CONTROL_FROM on. The first object's CONTROL_JSON has
 * the next CONTROL_FROM, and the others are records. Without a number it gives that one at once. */
#define CONTROL_FOLLOW "follow"
/* Gives the partner of that CONTROL_NAME the CONTROL_ADDRESS, or with none removes it. Without a
 * name it lists them, each with its address, its count of CONTROL_JOB, and any CONTROL_OBSTACLE. */
#define CONTROL_PARTNER "partner"
/* These two are for any user. Each object of their replies has the attribute CONTROL_JSON. */
#define CONTROL_EXPLAIN "explain" /* a CONTROL_JOB, or a FORECAST_SCRIPT */
/* Gives a heading, and then an object for each job. A refused option gets PBSE_BADATVAL. */
#define CONTROL_FORECAST "forecast"

/* For any user: one object with what the live page shows (server/requests/view.c). It lists the
 * jobs that have the words of VIEW_JOBS and a letter of CONTROL_STATE, from VIEW_JOB_OFFSET on; the
 * nodes likewise; and apart from those the CONTROL_JOB. */
#define CONTROL_VIEW "view"
/* For a CONTROL_JOB's owner: one object with the paths that its output and errors have now. */
#define CONTROL_OUTPUT "output"

#define VIEW_JOBS "jobs"
#define VIEW_JOB_OFFSET "job offset"
#define VIEW_NODES "nodes"
#define VIEW_NODE_OFFSET "node offset"

#define FORECAST_OPTION "(option)" /* its resource is the option's name; these come first */
#define FORECAST_POLICY "(policy)" /* as grid_xml_format_policy writes it */
#define FORECAST_SCRIPT "(script)" /* a label; the job's attributes and FORECAST_QUEUE follow */
#define FORECAST_QUEUE "(queue)"
#define FORECAST_FORMAT 1 /* of both commands' JSON */

#define CONTROL_JOB "job"
#define CONTROL_EXIT "exit"
#define CONTROL_FAILURE "failure"
#define CONTROL_OBSTACLE "obstacle"
#define CONTROL_ADDRESS "address"
#define CONTROL_FROM "from"
#define CONTROL_GRID "grid"
#define CONTROL_KIND "kind"
#define CONTROL_NAME "name"
#define CONTROL_OTHER_END "other end"
#define CONTROL_STATE "state"
/* In the order of enum element, and of enum condition. */
#define CONTROL_KINDS ((const char *const[]){ "site", "node", "storage", "link", NULL })
#define CONTROL_CONDITIONS ((const char *const[]){ "up", "offline", "down", NULL })
#define CONTROL_TIME "time"
#define CONTROL_JSON "json"

/* Of the JSON that CONTROL_STATUS gives and "pbsgrid status --json" prints. */
#define STATUS_FORMAT 1
/* Keeps the microseconds of an epoch time, and no digit beyond them. */
#define STATUS_PRECISION JSON_REAL_PRECISION(16)

/* Sends one of these commands. A refusal's message is its cause alone, and pbs_code is
 * ECONNREFUSED when the system is down. reply may be NULL. */
int live_control(const struct location *location, const char *command,
                 const struct attribute_list *arguments, struct batch_reply *reply,
                 struct error *err);

/* The same, but the server may stay silent only for so many seconds, or with 0 for ever. Returns an
 * array with the CONTROL_JSON of each object of the reply, of which there is at least one; NULL on
 * failure. */
json_t *live_ask_within(const struct location *location, const char *command,
                        const struct attribute_list *arguments, int seconds, struct error *err);

static inline json_t *live_ask(const struct location *location, const char *command,
                               const struct attribute_list *arguments, struct error *err)
{
    return live_ask_within(location, command, arguments, 0, err);
}

#endif
