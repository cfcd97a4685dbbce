#include "replay/pieces.h"

struct pieces {
    struct record_sink out;
    GHashTable *runs; /* a job's id -> GArray of struct job_status, which own their nodes */
};

static void clear_piece(gpointer item)
{
    const struct job_status *piece = item;

    g_free((void *)piece->shares);
    g_free((void *)piece->slots);
}

struct pieces *pieces_create(struct record_sink out)
{
    struct pieces *pieces = g_new(struct pieces, 1);

    *pieces = (struct pieces){ out, g_hash_table_new_full(NULL, NULL, NULL,
                                                          (GDestroyNotify)g_array_unref) };
    return pieces;
}

void pieces_destroy(struct pieces *pieces)
{
    if (!pieces)
        return;
    g_hash_table_destroy(pieces->runs);
    g_free(pieces);
}

static void keep(struct pieces *pieces, struct job_status piece)
{
    GArray *run = g_hash_table_lookup(pieces->runs, GINT_TO_POINTER(piece.id));

    if (!run) {
        run = g_array_new(FALSE, FALSE, sizeof piece);
        g_array_set_clear_func(run, clear_piece);
        g_hash_table_insert(pieces->runs, GINT_TO_POINTER(piece.id), run);
    }
    piece.reason = NULL;
    piece.shares = g_memdup2(piece.shares, (gsize)piece.share_count * sizeof *piece.shares);
    piece.slots = g_memdup2(piece.slots, (gsize)piece.slot_count * sizeof *piece.slots);
    g_array_append_val(run, piece);
}

static void emit(const struct pieces *pieces, enum record_kind kind, int64_t time,
                 const struct job_status *job)
{
    pieces->out.emit(&(struct record){ .kind = kind, .time = time, .job = job },
                     pieces->out.context);
}

/* What a checkpoint saves is counted from the run's beginning. */
static void lose(const struct pieces *pieces, GArray *run, const struct record *record)
{
    int64_t kept = record->job->kept;

    for (guint i = 0; i < run->len; i++) {
        struct job_status *piece = &g_array_index(run, struct job_status, i);

        piece->reason_code = i + 1 < run->len ? REASON_PREEMPTED : record->job->reason_code;
        piece->kept = MIN(kept, piece->end - piece->start);
        kept -= piece->kept;
        emit(pieces, RECORD_INTERRUPTION, record->time, piece);
    }
}

static void join(const struct pieces *pieces, const GArray *run, const struct record *record)
{
    struct job_status whole = *record->job;

    for (guint i = 0; i < run->len; i++)
        emit(pieces, RECORD_PART, record->time, &g_array_index(run, struct job_status, i));
    whole.share_count = whole.slot_count = 0;
    emit(pieces, RECORD_JOB, record->time, &whole);
}

void pieces_take(struct pieces *pieces, const struct record *record)
{
    const bool ends = record->kind == RECORD_INTERRUPTION ||
                      (record->kind == RECORD_JOB && record->job->state == JOB_DONE);

    if (record->kind == RECORD_PART) {
        keep(pieces, *record->job);
    } else if (ends && record->job->in_pieces) {
        GArray *run = g_hash_table_lookup(pieces->runs, GINT_TO_POINTER(record->job->id));

        if (record->kind == RECORD_INTERRUPTION)
            lose(pieces, run, record);
        else
            join(pieces, run, record);
        g_hash_table_remove(pieces->runs, GINT_TO_POINTER(record->job->id));
    } else {
        pieces->out.emit(record, pieces->out.context);
    }
}
