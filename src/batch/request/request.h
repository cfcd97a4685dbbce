/* request.h - the steps of submission_build, and what they share. */
#ifndef PBSGRID_REQUEST_REQUEST_H
#define PBSGRID_REQUEST_REQUEST_H

#include "batch/attributes/custom_resources.h"
#include "batch/request/submission.h"

/* The generic resources that are GPUs. */
#define GENERIC_GPUS "gpu gpus GPU GPUS"

struct request {
    struct submission *submission;
    const struct attribute_list *attributes;
    const struct submission_context *context;
    struct error *err;
};

/* NULL if the job does not ask for it. */
const struct attribute *request_resource(const struct request *request, const char *name);

/* An attribute of the server, or NULL. */
const char *request_setting(const struct request *request, const char *name);

/* The value of a time, size or count that resource_check has passed, or 0 if it is absent. */
int64_t request_time(const struct request *request, const char *name);
int64_t request_size(const struct request *request, const char *name);
int32_t request_count(const struct request *request, const char *name);

/* Each adds a note about that attribute, which may be NULL. */
void request_ignore(struct request *request, const struct attribute *about, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void request_assume(struct request *request, const struct attribute *about, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Gives the cause that is in err the attribute's line and Torque's number. Returns -1. */
int request_blame(struct request *request, const struct attribute *about, int32_t pbs_code);

/* Whether a value is PBS's "true". */
bool value_is_true(const char *value);

/* Adds a property to those that chunk needs; the chunk owns its strings. */
void chunk_require(struct chunk *chunk, const char *property);
void shape_require(struct shape *shape, const char *property); /* of all its chunks */

/* Each of these three fills the submission's empty shape. */
int request_read_nodes(struct request *request, const struct attribute *nodes);
int request_read_select(struct request *request, const struct attribute *select);
int request_read_tasks(struct request *request, const struct attribute *tasks);

/* Refuses a job of so many cores, if they are more than any may have. */
int request_check_cores(struct request *request, const struct attribute *about, int64_t cores);

/* The count in -l ngpus= or gpus=. */
int32_t request_gpus(const struct request *request);
/* Beside a shape of pieces, Torque's gpus is for each piece, and PBS Pro's ngpus for the job. */
void request_add_gpus(struct request *request);
/* Sets the mode that the server and -l gpus= give. It comes before the words of the parts. */
int request_read_gpu_mode(struct request *request);
/* Takes modes and flags, with colons between them. */
int request_read_gpu_words(struct request *request, const struct attribute *about,
                           const char *words);
bool is_gpu_word(const char *word);

/* Applies -l place= to the shape. */
int request_read_place(struct request *request);

/* Makes the chunk need the host, site or property of that name. False if the grid has none. */
bool request_pin(const struct request *request, struct chunk *chunk, const char *name);
/* Pins each of the names, which : & or a comma separate. Torque only stores these, so even a strict
 * system just notes one that the grid lacks. */
void request_prefer(struct request *request, const struct attribute *about, struct chunk *chunk,
                    const char *names);
/* For a name that the grid lacks: a note if lenient, and otherwise -1. */
int request_lacks(struct request *request, const struct attribute *about, const char *what,
                  const char *name);

/* As the server has declared it, or without a server as the grid uses it. */
struct custom_resource request_custom(const struct request *request, const char *name);
/* For a resource that is declared. */
int request_ask_custom(struct request *request, const struct attribute *about, struct chunk *chunk,
                       const char *name, const char *value);
/* For any that is not built in. value may be NULL. */
int request_ask_of_chunk(struct request *request, const struct attribute *about,
                         struct chunk *chunk, const char *name, const char *value);
/* The select with the default_chunk of the queue and the server. The caller frees it. */
char *request_complete_select(const struct request *request, const char *select);
/* Those that are asked for the whole job; after its chunks. */
int request_read_custom(struct request *request);

/* Counts so much of the resource towards run limits. */
void request_use(struct request *request, const char *resource, int64_t amount);

/* Whether it is one of the extensions of Maui and Moab that bear on placement. */
bool resource_is_moabs(const char *name);
/* Cuts a clause of -W x= down to its name, and returns its value. */
char *extension_split(char **clause);
/* Those, after the job's size. */
int request_read_moab(struct request *request);
/* The generic resources of one group of tasks. */
int request_read_gres(struct request *request, const struct attribute *about, struct chunk *chunk,
                      const char *list);

/* After all other memory. */
void request_add_virtual_memory(struct request *request);

/* Gives each label of a select's part= a site of its own. */
int request_seat_parts(struct request *request, const struct attribute *select);

int request_read_checkpoint(struct request *request); /* after the shape */
int request_read_shape(struct request *request);
int request_read_staging(struct request *request);

#endif
