#include "batch/rules/arrival.h"

#include "batch/rules/account.h"
#include "batch/rules/admission.h"
#include "batch/rules/intake.h"
#include "lib/base/pbs_error.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

int arrival_caller(struct caller *caller, const struct batch *batch, const char *sender,
                   const char *owner, struct error *err)
{
    const struct passwd *account = getpwnam(owner);
    int64_t uid = account ? account->pw_uid : 0;

    /* A user with no account goes by a number, which here must be no account's either. */
    if (!account &&
        (parse_integer(owner, 1, UINT32_MAX - 1, &uid, NULL) < 0 || getpwuid((uid_t)uid)))
        return error_set_pbs(err, PBSE_BADUSER, "there is no user %.64s", owner);

    const gid_t gid = account ? account->pw_gid : uid == geteuid() ? getegid() : NO_GROUP;
    if (caller_identify(caller, batch, (uid_t)uid, gid, err) < 0)
        return -1;
    caller->rank = RANK_USER;
    g_snprintf(caller->address, sizeof caller->address, "%s@%s", caller->name, sender);
    return 0;
}

static int check_owner(const struct batch *batch, const struct caller *owner, bool shared,
                       struct error *err)
{
    if (batch->terms.execute && owner->uid == 0)
        return error_set_pbs(err, PBSE_BADUSER, "no job of another server is run as root");
    if (!shared && owner->uid != geteuid())
        return error_set_pbs(err, PBSE_BADUSER,
                             "a system without --shared takes only its owner's jobs, not %s's",
                             owner->name);
    return 0;
}

static int check_route(const struct batch *batch, const char *route, struct error *err)
{
    g_auto(GStrv) servers = g_strsplit(route, ",", ROUTE_HOPS_MAX + 1);

    if (g_strv_length(servers) > ROUTE_HOPS_MAX)
        return error_set_pbs(err, PBSE_HOPCOUNT, "it has been at more than %d servers",
                             ROUTE_HOPS_MAX);
    for (char **server = servers; *server; server++)
        if (!handover_is_name(*server))
            return error_set_pbs(err, PBSE_PROTOCOL, "its route is malformed");
    if (!g_strv_contains((const char *const *)servers, batch->terms.name))
        return *servers ? 0 : error_set_pbs(err, PBSE_PROTOCOL, "it has no route");

    g_autofree char *way = g_strjoinv(" -> ", servers);
    return error_set_pbs(err, PBSE_HOPCOUNT, "its route is a loop: %s -> %s", way,
                         batch->terms.name);
}

static int read_id(struct arrival *arrival, const struct batch *batch, const char *text,
                   struct error *err)
{
    struct job_id id;

    if (job_id_parse(text, &id, NULL) < 0 || id.index != JOB_ID_NO_INDEX || *id.server ||
        !handover_is_name(id.suffix))
        return error_set_pbs(err, PBSE_PROTOCOL, "its id is malformed");
    if (handover_names(id.suffix, batch->terms.name) ||
        strcmp(id.suffix, batch_new_suffix(batch)) == 0)
        return error_set_pbs(err, PBSE_JOBEXIST, "ids that end in %s are this server's own",
                             id.suffix);
    g_strlcpy(arrival->suffix, id.suffix, sizeof arrival->suffix);
    arrival->guest.id_number = id.number;
    return 0;
}

static int fill_draft(struct arrival *arrival, const struct batch *batch,
                      const struct handover_request *offer, struct error *err)
{
    struct draft *draft = arrival->draft;
    const struct intake intake = { batch, &arrival->owner, arrival->guest.id_number,
                                   &draft->attributes };
    const char *variables = attributes_value(&offer->job, "Variable_List", NULL);

    if (*offer->queue && !config_find_queue(batch->config, offer->queue))
        return error_set_pbs(err, PBSE_UNKQUE, "%s", "");
    if (offer->script->len > SCRIPT_MAX)
        return error_set_pbs(err, PBSE_BADSCRIPT, "a script has at most %s",
                             describe_size(SCRIPT_MAX).text);

    const struct queue *queue = intake_submission(&intake, &offer->job, offer->queue, err);
    if (!queue)
        return -1;
    if (attributes_find(&draft->attributes, "interactive", NULL) ||
        attributes_find(&draft->attributes, "depend", NULL))
        return error_set_pbs(err, PBSE_NOSUP, "it is interactive, or has dependencies");
    /* PBS_O_QUEUE stays the queue to which it was submitted. */
    if (variables)
        list_set(&draft->attributes, "Variable_List", NULL, variables);
    list_set(&draft->attributes, JOB_SUFFIX, NULL, arrival->suffix);
    list_set(&draft->attributes, JOB_ROUTE, NULL, offer->route);
    g_string_append_len(draft->script, offer->script->str, (gssize)offer->script->len);
    draft->queue = g_strdup(queue->name);
    draft->routed = offer->routed;
    return 0;
}

/* A server that was made anew gives its ids again, which is fine once the old jobs are gone. */
static int check_now(const struct arrival *arrival, struct batch *batch, struct error *err)
{
    const struct guest *earlier =
        guests_by_id(batch->jobs->guests, arrival->guest.id_number, arrival->suffix);

    if (earlier && g_tree_lookup(batch->jobs->families, &earlier->number))
        return error_set_pbs(err, PBSE_JOBEXIST, "%s", "");
    return draft_check(batch, &arrival->owner, arrival->draft, err);
}

struct arrival *arrival_create(struct batch *batch, const char *sender, bool shared,
                               const struct handover_request *offer, struct error *err)
{
    struct arrival *arrival = g_new0(struct arrival, 1);

    arrival->guest = (struct guest){ .suffix = arrival->suffix, .sender = sender };
    arrival->guest.keeper = offer->wants_output ? arrival->owner.name : NULL;
    g_strlcpy(arrival->guest.token, offer->token, sizeof arrival->guest.token);
    arrival->draft = g_new0(struct draft, 1);
    arrival->draft->script = g_string_new(NULL);
    if (check_route(batch, offer->route, err) == 0 &&
        read_id(arrival, batch, offer->id, err) == 0 &&
        arrival_caller(&arrival->owner, batch, sender, offer->owner, err) == 0 &&
        check_owner(batch, &arrival->owner, shared, err) == 0 &&
        fill_draft(arrival, batch, offer, err) == 0 && check_now(arrival, batch, err) == 0)
        return arrival;
    arrival_destroy(arrival);
    return NULL;
}

void arrival_destroy(struct arrival *arrival)
{
    if (arrival)
        draft_destroy(arrival->draft);
    g_free(arrival);
}

/* The guest is entered first, so that the job's first records have its id. */
const struct guest *arrival_commit(struct batch *batch, struct arrival *arrival, struct error *err)
{
    if (check_now(arrival, batch, err) < 0)
        return NULL;
    arrival->guest.number = arrival->draft->number = batch_take_number(batch);

    const struct guest *guest = guests_add(batch->jobs->guests, &arrival->guest);
    if (draft_commit(batch, &arrival->owner, arrival->draft, err) < 0)
        g_error("a draft that was checked is refused: %s", err->message);
    return guest;
}
