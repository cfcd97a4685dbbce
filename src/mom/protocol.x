/* protocol.x - what a server and its moms tell each other. A mom and its shepherds use the same
 * messages. Times are microseconds, sizes are bytes, and an empty text is an absent one. */

/* No text or list is decoded that claims more items than its whole frame has bytes. */
%#define MOM_ROOM (xdrs->x_op == XDR_DECODE ? *(const u_int *)xdrs->x_public : ~0U)

/* A joined node and its server must have the same. Raise it with any change to this file that a
 * release has had, and never change MOM_GREETING or MOM_REFUSAL. */
const MOM_VERSION = 1;

/* Between a server and a joined node: the longest interval between beats, and how many may be
 * missed before the connection counts as dead. */
const MOM_BEAT_SECONDS = 5;
const MOM_BEATS_MISSED = 3;

typedef string mom_text<MOM_ROOM>;

/* One run of one job, by the engine's id. */
struct mom_key {
    hyper job;
    int run;
};

struct mom_host {
    mom_text name;
    int slots;
    int gpus<MOM_ROOM>; /* their numbers */
};

/* So many lines of the node file, for the part's host of that index. */
struct mom_lines {
    unsigned host;
    int count;
};

/* What a job has at one site. The script runs once for each part. */
struct mom_part {
    mom_text site;
    mom_host hosts<MOM_ROOM>;
    mom_lines lines<MOM_ROOM>;
    int threads; /* of its first chunk; 0 for a job without a select */
};

struct mom_stream {
    mom_text path; /* without a host */
    mom_text leaf; /* the file's name if path is a folder, or the stream is kept */
    bool keep;
    bool direct;     /* it is written at its path, and not spooled */
    bool shared;     /* other members of its array write to that path too */
    bool disposable; /* it is removed if the job succeeds */
};

struct mom_staged {
    mom_text local;
    mom_text remote;
};

enum mom_join { MOM_APART, MOM_INTO_OUTPUT, MOM_INTO_ERROR };

struct mom_job {
    mom_text id;
    mom_text name;
    mom_text user;
    mom_text group;
    mom_text queue;
    mom_text account;
    mom_text resources; /* a=1,b=2 */
    hyper index;        /* in its array; negative for none */
    opaque script<MOM_ROOM>;
    mom_text arguments;
    mom_text shell;
    mom_text variables; /* as Variable_List */
    int umask;          /* negative for usual_umask */
    mom_join join;
    mom_stream streams[2]; /* output, error */
    bool continues_output; /* an earlier run's is in their places */
    mom_staged inputs<MOM_ROOM>;
    mom_staged outputs<MOM_ROOM>;
    mom_part parts<MOM_ROOM>;
    int asked_nodes; /* by -l nodes=, and the ppn of its first part; 0 without that */
    int asked_ppn;
    mom_text type; /* of qsub -T */
    hyper process_cput; /* limits on each process; 0 for none */
    hyper file_size;
    int nice;
    mom_text prologue;
    mom_text epilogue;
    mom_text terminal; /* where qsub -I waits */
    mom_text command;  /* of qsub -I -x */
    mom_text work_folder; /* where it was submitted */
    bool sandboxed;       /* sandbox=PRIVATE */
    bool has_tmpdir;
    bool skips_profile;
    int dialect;          /* an enum dialect */
    /* Those of the shell that started the system. */
    unsigned usual_umask;
    unsigned hyper file_limit;
};

/* How a run is to go on. It is a state, so repeating it is harmless. A limit of 0 is none. */
struct mom_steering {
    bool ending;
    bool suspended;
    hyper walltime;
    hyper cput;
    hyper kill_delay;
};

/* A run's machines count from 0, which is that of its first host and runs the script. */
struct mom_placing {
    unsigned machine; /* that of the mom which is told */
    unsigned hosts<MOM_ROOM>; /* that of each host, part after part */
};

/* A mom starts a key once. After that it answers with what became of the run. */
struct mom_start {
    bool begun; /* the server has heard that it started, so with no trace of it, it is lost */
    mom_steering steering;
    mom_job job;
    mom_placing placing;
};

struct mom_note {
    unsigned streams; /* bit 0 is the output, bit 1 the error */
    mom_text text;
};

struct mom_usage {
    hyper session;
    hyper walltime;
    hyper cput;
    hyper mem;
    hyper vmem;
};

enum mom_verdict {
    MOM_RAN,       /* status says how it went */
    MOM_LOST,      /* it was cut short by the end of its mom or its shepherd */
    MOM_NO_INPUT,  /* stage-in failed */
    MOM_TRY_LATER, /* a prologue asked for another try */
    MOM_NO_OUTPUT  /* it ran, and stage-out failed */
};

struct mom_end {
    mom_verdict verdict;
    int status;
    mom_usage usage;
    mom_text trouble;     /* why it did not run, or not to its end */
    mom_text undelivered; /* the files that could not be copied back, and why */
};

/* ---- Joined nodes ---- */

struct mom_refusal {
    bool is_final; /* asking again is of no use */
    mom_text text;
};

struct mom_load {
    unsigned cores;
    unsigned hundredths; /* the load average of the last minute */
    unsigned hyper physical_kb;
    unsigned hyper total_kb; /* this and the next include swap */
    unsigned hyper available_kb;
};

struct mom_arrival {
    hyper instance;    /* tells this mom's calls from another's with the same certificate */
    bool is_returning; /* it has been taken before */
    mom_text account;
    bool is_root;
    mom_load load;
};

/* A piece of a flow between two shepherds of one run, or the receipt for all before offset. */
struct mom_parcel {
    unsigned machine; /* the receiver's; the server makes it the sender's */
    unsigned flow;
    bool is_receipt;
    unsigned hyper offset;
    bool ends; /* no more bytes come, or none are wanted */
    opaque bytes<MOM_ROOM>;
};

struct mom_gone {
    unsigned machine;
    mom_text trouble;
};

/* ---- Messages ---- */

enum mom_kind {
    /* From the server. Each new connection starts with MOM_START for all that it takes to be
     * running there, and then MOM_SYNCED, on which the mom drops every other run. */
    MOM_START,
    MOM_SYNCED,
    MOM_STEER,
    MOM_SIGNAL,
    MOM_NOTE,
    MOM_FORGET, /* its end is committed */
    /* To the server. */
    MOM_PROGRESS,
    MOM_END,
    /* A node's call begins with a greeting each way. Then it says MOM_ARRIVE, to be that node's mom,
     * and is taken with the first MOM_BEAT; or it says MOM_FILES, which the run's courier repeats,
     * and the two go on with mom_cargo. The server may refuse any of the three. */
    MOM_GREETING,
    MOM_REFUSAL,
    MOM_ARRIVE,
    MOM_FILES, /* from a shepherd, it asks its mom for such a call */
    MOM_BEAT,  /* the node says MOM_LOAD as often */
    MOM_LOAD,
    MOM_LEAVE, /* a mom is ending its runs, or has; it tells the server and its shepherds */
    /* For a run on several machines. */
    MOM_PARCEL,
    MOM_REPEAT, /* a connection has changed, so what was said on it may be lost */
    MOM_GONE    /* to the mother superior: a sister is no more */
};

union mom_body switch (mom_kind kind) {
case MOM_START:
    mom_start start;
case MOM_STEER:
    mom_steering steering;
case MOM_SIGNAL:
    int signal;
case MOM_NOTE:
    mom_note note;
case MOM_PROGRESS:
    mom_usage usage;
case MOM_END:
    mom_end end;
case MOM_GREETING:
    unsigned speaks; /* its MOM_VERSION */
case MOM_REFUSAL:
    mom_refusal refusal;
case MOM_ARRIVE:
    mom_arrival arrival;
case MOM_BEAT:
    hyper interval;
case MOM_LOAD:
    mom_load load;
case MOM_LEAVE:
    bool is_gone;
case MOM_PARCEL:
    mom_parcel parcel;
case MOM_GONE:
    mom_gone gone;
case MOM_FILES:
case MOM_REPEAT:
case MOM_SYNCED:
case MOM_FORGET:
    void;
};

struct mom_message {
    mom_key key;
    mom_body body;
};

/* ---- Between the shepherds of one run, in flow 0 ---- */

struct mom_spawn {
    unsigned task;
    unsigned rank;
    unsigned host;
    int slot;
    mom_text words<MOM_ROOM>;
    mom_text variables<MOM_ROOM>;
    bool is_shared; /* it has its caller's folder and variables, and not the job's */
    mom_text folder;
    bool is_foreign;     /* its caller is on another machine */
    unsigned input;      /* flows; 0 for empty input */
    unsigned outputs[2]; /* output, error */
};

struct mom_task_number {
    unsigned task; /* for a signal, 0 is every process */
    int number;    /* a signal, or an exit status */
};

struct mom_step_end {
    int status;
    mom_text trouble;
};

/* What a sister's client of the task manager asks, or is answered. */
struct mom_talk {
    unsigned client;
    unsigned flow;  /* leads to a descriptor that came with the bytes; 0 for none */
    opaque bytes<MOM_ROOM>; /* none if the connection is closed */
};

enum mom_errand_kind {
    /* To a sister. It answers each of the three steps with ERRAND_DONE. */
    ERRAND_BEGIN,
    ERRAND_CLEAR,
    ERRAND_FINISH,
    ERRAND_SPAWN,
    ERRAND_SIGNAL,
    /* To the mother superior. */
    ERRAND_DONE,
    ERRAND_USAGE,
    ERRAND_ENDED,
    /* Either way. */
    ERRAND_TALK
};

union mom_errand switch (mom_errand_kind kind) {
case ERRAND_BEGIN:
    void;
case ERRAND_CLEAR:
    hyper grace;
case ERRAND_FINISH:
    int status;
case ERRAND_SPAWN:
    mom_spawn spawn;
case ERRAND_SIGNAL:
    mom_task_number signal;
case ERRAND_DONE:
    mom_step_end done;
case ERRAND_USAGE:
    mom_usage usage;
case ERRAND_ENDED:
    mom_task_number ended;
case ERRAND_TALK:
    mom_talk talk;
};

/* ---- Between a shepherd and its courier ---- */

struct mom_output {
    unsigned index;   /* among the job's outputs */
    mom_text path;    /* on the node */
    unsigned matches; /* how many files its wildcard has matched; 0 if it is none of those */
};

struct mom_item {
    mom_text name; /* within its folder; empty for the top */
    unsigned mode;
    hyper size;
    hyper seconds; /* of its last change */
    unsigned nanoseconds;
    mom_text target; /* a link's */
};

struct mom_receipt {
    mom_text failure;
    mom_text notes;
    bool was_there;
};

/* What was typed or is to be shown, and the size of qsub's terminal. */
struct mom_screen {
    unsigned rows;
    unsigned columns;
    opaque bytes<MOM_ROOM>;
};

enum mom_cargo_kind {
    /* The shepherd's requests. A tree answers the first. One follows the second, and one for each
     * stream the third, and then comes a receipt. */
    CARGO_FETCH,
    CARGO_OUTPUT,
    CARGO_STREAMS,
    CARGO_GOODBYE,
    CARGO_RECEIPT,
    /* A tree is a file, its bytes and their SHA-256; or a link; or a folder, its trees and CARGO_UP.
     * The receiver of a large file first says where to resume. A fault ends the whole tree. */
    CARGO_FILE,
    CARGO_RESUME,
    CARGO_BYTES,
    CARGO_DIGEST,
    CARGO_LINK,
    CARGO_FOLDER,
    CARGO_UP,
    CARGO_FAULT,
    /* The shepherd of qsub -I asks with this. Unless a fault answers, both ends say only this until
     * one hangs up. */
    CARGO_TERMINAL
};

union mom_cargo switch (mom_cargo_kind kind) {
case CARGO_FETCH:
    unsigned index;
case CARGO_OUTPUT:
    mom_output output;
case CARGO_STREAMS:
    unsigned streams; /* bit 0 is the output, bit 1 the error */
case CARGO_RECEIPT:
    mom_receipt receipt;
case CARGO_FILE:
case CARGO_LINK:
case CARGO_FOLDER:
    mom_item item;
case CARGO_RESUME:
    hyper offset;
case CARGO_BYTES:
    opaque bytes<MOM_ROOM>;
case CARGO_DIGEST:
case CARGO_FAULT:
    mom_text text;
case CARGO_TERMINAL:
    mom_screen screen;
case CARGO_GOODBYE:
case CARGO_UP:
    void;
};
