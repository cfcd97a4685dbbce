/* messages.h - what one server says to another when it hands jobs over (docs/guides/queues.md). A
 * request is a BATCH_CONTROL, and its reply a list of objects. The sender of the jobs asks all
 * questions.
 */
#ifndef PBSGRID_HANDOVER_MESSAGES_H
#define PBSGRID_HANDOVER_MESSAGES_H

#include "batch/attributes/packed.h"
#include "lib/wire/batch.h"

#define HANDOVER_MENTIONS_MAX 10000

enum handover_verb {
    /* Opens a session, and ends all earlier ones of that server: nothing that they still carry is
     * acted on. That is what makes HANDOVER_ABSENT final. */
    HANDOVER_HELLO,
    HANDOVER_OFFER,  /* the session keeps the job, until its next offer */
    HANDOVER_COMMIT, /* of that job. It may be repeated, in any session */
    HANDOVER_NEWS,   /* of the jobs that the session has committed or mentioned */
    /* Both are for a stream of a job that is complete, and may be repeated in any session. */
    HANDOVER_OUTPUT,  /* its next piece */
    HANDOVER_RELEASE, /* the sender has it all */
};

/* A job whose news is wanted. The token is that of its hand-over, a UUID. */
struct mention {
    const char *token;
    bool deletion; /* of the member with that index */
    int64_t index;
};

/* Its texts are borrowed, and never NULL once it has been read. It owns the rest. */
typedef struct handover_request {
    enum handover_verb verb;
    const char *server; /* in a hello, the sender */
    const char *token;
    /* An offer: */
    const char *id;    /* NUMBER.SUFFIX, also for an array */
    const char *owner; /* a user's name */
    const char *queue; /* empty for the default one */
    const char *route; /* the servers at which it has been, with commas between */
    bool routed;       /* it comes from a routing queue */
    bool wants_output; /* the sender will fetch it */
    struct attribute_list job;
    GString *script;
    /* News: */
    GArray *mentions; /* may be NULL */
    bool usage;       /* running jobs are wanted, though only their usage has changed */
    /* Output: */
    int64_t index;  /* of the member */
    int64_t stream; /* 0 is the output, and 1 the error */
    int64_t offset;
} handover_request_t;

enum handover_verdict {
    HANDOVER_YES,
    HANDOVER_NO,
    HANDOVER_LATER,
    HANDOVER_ABSENT, /* that job has not been committed, and now cannot be */
};

/* What has become of a job, or of an array's member. */
struct report {
    const char *token;
    int64_t index;
    char letter; /* REPORT_UNKNOWN, for all members, if the token means nothing */
    bool started, succeeded;
    int32_t exit_status;
    const char *failure; /* empty for none */
    GBytes *shown;       /* packed: its attributes as a status gives them; none once forgotten */
    int64_t streams;     /* by bit, those that are held for the sender */
};
#define REPORT_UNKNOWN '?'

/* Its texts are borrowed, and never NULL once it has been read. It owns the rest. */
typedef struct handover_reply {
    enum handover_verdict verdict;
    int32_t code;     /* of a refusal, Torque's number */
    const char *text; /* its cause; after a hello, the server's name; with a piece, its file */
    bool more;        /* reports or bytes follow, in the replies to further requests */
    GBytes *piece;    /* of a stream; may be NULL */
    GArray *reports;  /* of one that was read */
} handover_reply_t;

void handover_request_clear(struct handover_request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(handover_request_t, handover_request_clear)
void handover_reply_clear(struct handover_reply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(handover_reply_t, handover_reply_clear)

/* Fails for one that is too large to be decoded. */
int handover_request_write(struct dis_buffer *out, const struct handover_request *request,
                           struct error *err);
/* Begins a reply. Add any reports, and then call batch_status_end. */
struct batch_status_writer handover_reply_begin(struct dis_buffer *out,
                                                const struct handover_reply *reply);
void handover_reply_add(struct batch_status_writer *writer, const struct report *report);

/* The result points into the message. Clear it, also after a failure. An error that the other
 * server sent in place of a reply is a failure, with its number and words. */
int handover_request_read(struct handover_request *request, const struct batch_request *message,
                          struct error *err);
int handover_reply_read(struct handover_reply *reply, const struct batch_reply *message,
                        struct error *err);

/* Whether a server may be called so by another. Such a name is safe in a path. */
bool handover_is_name(const char *name);
/* Whether it is that server's whole name, or the part before its first dot. */
bool handover_names(const char *name, const char *server);

#endif
