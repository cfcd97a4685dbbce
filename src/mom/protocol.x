/* protocol.x - what a server and its moms tell each other. A mom and its shepherds use the same
 * messages. Times are microseconds, sizes are bytes, and an empty text is an absent one. */

typedef string mom_text<>;

/* One run of one job, by the engine's id. */
struct mom_key {
    hyper job;
    int run;
};

struct mom_host {
    mom_text name;
    int slots;
    int gpus<>; /* their numbers */
};

/* So many lines of the node file, for the part's host of that index. */
struct mom_lines {
    unsigned host;
    int count;
};

/* What a job has at one site. The script runs once for each part. */
struct mom_part {
    mom_text site;
    mom_host hosts<>;
    mom_lines lines<>;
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
    opaque script<>;
    mom_text arguments;
    mom_text shell;
    mom_text variables; /* as Variable_List */
    int umask;          /* negative for usual_umask */
    mom_join join;
    mom_stream streams[2]; /* output, error */
    mom_staged inputs<>;
    mom_staged outputs<>;
    mom_part parts<>;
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

/* A mom starts a key once. After that it answers with what became of the run. */
struct mom_start {
    bool begun; /* the server has heard that it started, so with no trace of it, it is lost */
    mom_steering steering;
    mom_job job;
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
    MOM_END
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
case MOM_SYNCED:
case MOM_FORGET:
    void;
};

struct mom_message {
    mom_key key;
    mom_body body;
};
