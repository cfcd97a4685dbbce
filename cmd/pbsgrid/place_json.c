/* A placement for programs (docs/guides/scripts.md). */
#include "src/place/why.h"

#include "cmd/pbsgrid/place_output.h"
#include "cmd/pbsgrid/printing.h"

static json_t *line_json(int32_t line)
{
    return line ? json_integer(line) : json_null();
}

static json_t *notes_json(const struct placement *placement)
{
    json_t *list = json_array();

    for (int32_t i = 0; i < placement->notes.count; i++) {
        const struct submission_note *note = &placement->notes.items[i];

        json_array_append_new(list,
                              json_pack("{so sb so}", "line", line_json(note->line), "ignored",
                                        note->ignored, "text", text_to_json(note->text)));
    }
    return list;
}

static json_t *nodes_json(const struct placement *placement)
{
    json_t *list = json_array();

    for (int32_t i = 0; i < placement->share_count; i++) {
        const struct share *share = &placement->shares[i];

        json_array_append_new(list,
                              json_pack("{so si si sI}", "name",
                                        text_to_json(placement->topology->nodes[share->node].name),
                                        "cores", share->cores, "gpus", share->gpus, "memory",
                                        (json_int_t)share->memory));
    }
    return list;
}

static json_t *transfers_json(const struct placement *placement)
{
    const struct vertex *vertices = placement->topology->vertices;
    json_t *list = json_array();

    for (int32_t i = 0; i < placement->transfers.count; i++) {
        const struct placed_transfer *move = &placement->transfers.items[i];

        json_array_append_new(
            list, json_pack("{ss so sI so so so so}", "kind",
                            move->kind == TRANSFER_STAGE_OUT ? "stageout" : "stagein", "file",
                            text_to_json(move->file), "bytes", (json_int_t)move->bytes, "from",
                            text_to_json(vertices[move->from].name), "to",
                            text_to_json(vertices[move->to].name), "start",
                            seconds_to_json(move->start), "end", seconds_to_json(move->end)));
    }
    return list;
}

static json_t *verdict_json(const struct placement *placement, int32_t site)
{
    const struct topology *topology = placement->topology;
    const struct site_verdict *verdict = &placement->verdicts[site];
    const bool able = verdict->able;
    const struct link *link =
        verdict->slowest_hop == NONE ? NULL : &topology->links[verdict->slowest_hop / 2];

    return json_pack("{so so so so so so so so}", "expected_end",
                     seconds_to_json(able ? verdict->finish : NEVER), "expected_done",
                     seconds_to_json(able ? verdict->stored : NEVER), "cores_free",
                     seconds_to_json(able ? verdict->cores_free : NEVER), "queued_work",
                     seconds_to_json(able ? verdict->queued_work : NEVER), "data_ready",
                     seconds_to_json(able ? verdict->data_ready : NEVER), "remote_bytes",
                     able ? json_integer(verdict->remote_bytes) : json_null(), "slowest_file",
                     text_to_json(placement->slowest_files[site]), "slowest_link",
                     link ? json_pack("[oo]", text_to_json(topology->vertices[link->from].name),
                                      text_to_json(topology->vertices[link->to].name))
                          : json_null());
}

static json_t *sites_json(const struct placement *placement)
{
    json_t *list = json_array();

    for (int32_t i = 0; placement->verdicts && i < placement->topology->site_count; i++) {
        const struct site_verdict *verdict = &placement->verdicts[i];
        g_autofree char *why = placement_explain_site(placement, i);

        json_t *site =
            json_pack("{so sb so}", "name", text_to_json(placement->topology->sites[i].name),
                      "able", verdict->able, "why", text_to_json(why));

        json_object_update_new(site, verdict_json(placement, i));
        json_array_append_new(list, site);
    }
    return list;
}

static json_t *array_json(const struct array_range *array, const struct placement *placement)
{
    if (!array->count)
        return json_null();

    json_t *sites = json_object();

    for (int32_t i = 0; i < placement->topology->site_count; i++)
        if (placement->members_at[i])
            json_object_set_new(sites, placement->topology->sites[i].name,
                                json_integer(placement->members_at[i]));
    return json_pack("{si so si so so}", "members", array->count, "slot_limit",
                     array->limit ? json_integer(array->limit) : json_null(), "placed",
                     placement->members_run, "sites", sites, "done",
                     seconds_to_json(placement->last_done));
}

static json_t *run_json(const struct candidate *candidate, const struct placement *placement)
{
    const struct submission *submission = &placement->submission;
    g_autofree char *sites = placement_sites(placement);
    const char *outcome = placement->outcome == OUTCOME_KILLED   ? "killed"
                          : placement->outcome == OUTCOME_FAILED ? "failed"
                                                                 : "succeeded";

    return json_pack(
        "{sI so so so so so so ss so so so}", "cores", (json_int_t)shape_cores(&submission->shape),
        "walltime", seconds_to_json(submission->spec.walltime), "site", text_to_json(sites),
        "nodes", nodes_json(placement), "start", seconds_to_json(placement->start), "end",
        seconds_to_json(placement->end), "done", seconds_to_json(placement->done), "outcome",
        outcome, "reason", text_to_json(placement->reason), "transfers", transfers_json(placement),
        "array", array_json(&candidate->array, placement));
}

static json_t *one_json(const struct candidate *candidate, const struct placement *placement)
{
    const struct script_refusal *refusal = &placement->refusal;
    json_t *entry =
        json_pack("{ss sb sb}", "model", engine_options_get(&placement->options, "model").text,
                  "allowed", !placement->ruled_out, "placed", !refusal->refused);

    json_object_update_new(entry, refusal->refused
                                      ? json_pack("{so so}", "line", line_json(refusal->line),
                                                  "cause", text_to_json(refusal->cause.message))
                                      : run_json(candidate, placement));
    json_object_set_new(entry, "sites", sites_json(placement));
    json_object_set_new(entry, "notes", notes_json(placement));
    return entry;
}

json_t *placement_json(const struct candidate *candidate, const struct placement *placements,
                       size_t count)
{
    json_t *list = json_array();

    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, one_json(candidate, &placements[i]));
    return json_pack("{so so so}", "script", text_to_json(candidate->script.label), "name",
                     text_to_json(candidate_name(candidate)), "placements", list);
}
