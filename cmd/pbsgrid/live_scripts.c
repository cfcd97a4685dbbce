#include "cmd/pbsgrid/live_scripts.h"

#include "cmd/common/job_attributes.h"
#include "lib/script/job_values.h"
#include "live/control.h"
#include "src/place/candidate.h"

/* What qsub would send, as far as it bears on scheduling. */
static void add_candidate(struct attribute_list *arguments, const struct candidate *candidate,
                          const struct submit_origin *origin)
{
    const struct job_request *request = &candidate->request;
    const char *queue = attributes_value(&request->settings, SETTING_QUEUE, NULL);
    const char *folder = attributes_value(&request->attributes, "init_work_dir", NULL);
    g_auto(attribute_list_t) sent = { 0 };

    if (!folder)
        folder = attributes_value(&request->settings, SETTING_START_DIR, NULL);

    g_autofree char *absolute = g_canonicalize_filename(folder ? folder : ".", origin->folder);

    add_given_attributes(&sent, &request->attributes, origin);
    add_given_resources(&sent, &request->attributes);
    list_set(&sent, "Job_Name", NULL, candidate_name(candidate));
    list_set(&sent, "init_work_dir", NULL, absolute);
    list_add(arguments, FORECAST_SCRIPT, NULL, candidate->script.label);
    if (queue)
        list_add(arguments, FORECAST_QUEUE, NULL, queue);
    list_copy(arguments, &sent, NULL, NULL);
}

static int add_script(struct attribute_list *arguments, const char *path, char *const *qsub,
                      struct error *err)
{
    struct candidate candidate;
    const struct script_refusal *refusal = &candidate.refusal;
    struct submit_origin origin;

    if (origin_find(&origin, err) < 0)
        return -1;
    candidate_read(&candidate, path, qsub);

    const bool refused = refusal->refused;

    if (!refused)
        add_candidate(arguments, &candidate, &origin);
    else if (refusal->line)
        error_set(err, ERR_INVALID, "%s:%d: %s", candidate.script.label, refusal->line,
                  refusal->cause.message);
    else if (candidate.script.text)
        error_set(err, ERR_INVALID, "%s: %s", candidate.script.label, refusal->cause.message);
    else
        error_set(err, ERR_INVALID, "%s", refusal->cause.message);
    candidate_clear(&candidate);
    return refused ? -1 : 0;
}

int live_add_scripts(struct attribute_list *arguments, char *const *paths, const char *qsub,
                     struct error *err)
{
    if (qsub && !paths)
        return error_set(err, ERR_USAGE, "--qsub needs a script");

    g_auto(GStrv) words = candidate_split_options(qsub, err);

    for (; words && paths && *paths; paths++)
        if (add_script(arguments, *paths, words, err) < 0)
            return -1;
    return words ? 0 : -1;
}
