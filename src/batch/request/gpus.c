/* GPUs that are asked for beside the job's size, and the modes and flags of any. */
#include "batch/request/request.h"

#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"

#include <string.h>

/* Torque's numbers for gpu_flags. */
enum { GPU_SHARED = 0, GPU_ONE_THREAD = 1, GPU_ONE_PROCESS = 3, GPU_RESET_ERRORS = 1000 };

bool is_gpu_word(const char *word)
{
    g_autofree char *lower = g_ascii_strdown(word, -1);

    return word_listed(GPU_WORDS, lower);
}

static int read_word(struct request *request, const struct attribute *about, const char *word)
{
    int32_t *flags = &request->submission->gpu_flags;
    const int32_t reset = *flags / GPU_RESET_ERRORS * GPU_RESET_ERRORS;

    if (strcmp(word, "reseterr") == 0) {
        *flags += GPU_RESET_ERRORS - reset;
    } else if (word_listed("exclusive exclusive_thread", word)) {
        *flags = reset + GPU_ONE_THREAD;
    } else if (strcmp(word, "exclusive_process") == 0) {
        *flags = reset + GPU_ONE_PROCESS;
    } else if (word_listed("shared default", word)) {
        *flags = reset + GPU_SHARED;
        request_ignore(request, about, "GPU mode %s ignored: a job has its GPUs to itself", word);
    } else {
        error_set(request->err, ERR_INVALID, "no job can use a GPU in the mode \"%.200s\"", word);
        return request_blame(request, about, PBSE_BADATVAL);
    }
    return 0;
}

int request_read_gpu_words(struct request *request, const struct attribute *about,
                           const char *words)
{
    g_autofree char *lower = g_ascii_strdown(words, -1);
    char *rest = lower;

    for (const char *word; (word = strsep(&rest, ":"));)
        if (read_word(request, about, word) < 0)
            return -1;
    return 0;
}

int request_read_gpu_mode(struct request *request)
{
    const struct attribute *gpus = request_resource(request, "gpus");
    const char *words = gpus ? strchr(gpus->value, ':') : NULL;
    const char *usual = request_setting(request, "default_gpu_mode");

    request->submission->gpu_flags = g_strcmp0(usual, "exclusive_process") == 0 ? GPU_ONE_PROCESS
                                     : usual && word_listed("shared default", usual)
                                         ? GPU_SHARED
                                         : GPU_ONE_THREAD;
    return words ? request_read_gpu_words(request, gpus, words + 1) : 0;
}

int32_t request_gpus(const struct request *request)
{
    return request_count(request, request_resource(request, "ngpus") ? "ngpus" : "gpus");
}

void request_add_gpus(struct request *request)
{
    struct shape *shape = &request->submission->shape;
    const struct attribute *total = request_resource(request, "ngpus");
    const struct attribute *given = total ? total : request_resource(request, "gpus");
    const int64_t pieces = shape_pieces(shape);

    if (!given)
        return;
    for (int32_t i = 0; i < shape->chunk_count; i++) {
        if (shape->chunks[i].gpus) {
            request_ignore(request, given, "%s=%s ignored: the parts name their own GPUs",
                           given->resource, given->value);
            return;
        }
    }
    for (int32_t i = 0; i < shape->chunk_count; i++)
        shape->chunks[i].gpus = (int32_t)scale_up(request_gpus(request), 1, total ? pieces : 1);
}
