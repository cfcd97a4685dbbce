/* pbs_ifl.h - the batch calls of libtorque, with the names, numbers and layouts of Torque 6.1.
 *
 * A call that returns int gives 0 or an error number, and one that returns a pointer gives NULL on
 * failure; either way pbs_errno has the outcome. No call changes or keeps its arguments, which lack
 * const only because programs repeat these declarations. A NULL string or list is an empty one.
 * The last argument, extension, is text for the server such as "array_range=1-4". */
#ifndef PBS_IFL_H
#define PBS_IFL_H

#include "pbs_error.h"

/* Attributes of jobs, by their option of qsub. */
#define ATTR_a "Execution_Time"
#define ATTR_c "Checkpoint"
#define ATTR_e "Error_Path"
#define ATTR_f "fault_tolerant"
#define ATTR_g "group_list"
#define ATTR_h "Hold_Types"
#define ATTR_j "Join_Path"
#define ATTR_k "Keep_Files"
#define ATTR_l "Resource_List"
#define ATTR_m "Mail_Points"
#define ATTR_o "Output_Path"
#define ATTR_p "Priority"
#define ATTR_q "destination"
#define ATTR_r "Rerunable"
#define ATTR_t "job_array_request"
#define ATTR_u "User_List"
#define ATTR_v "Variable_List"
#define ATTR_A "Account_Name"
#define ATTR_J "job_id"
#define ATTR_M "Mail_Users"
#define ATTR_N "Job_Name"
#define ATTR_P "proxy_user"
#define ATTR_S "Shell_Path_List"

/* Other attributes of jobs. */
#define ATTR_name "Job_Name"
#define ATTR_owner "Job_Owner"
#define ATTR_state "job_state"
#define ATTR_used "resources_used"
#define ATTR_exechost "exec_host"
#define ATTR_execport "exec_port"
#define ATTR_exec_gpus "exec_gpus"
#define ATTR_exitstat "exit_status"
#define ATTR_session "session_id"
#define ATTR_array_id "job_array_id"
#define ATTR_args "job_arguments"
#define ATTR_inter "interactive"
#define ATTR_depend "depend"
#define ATTR_stagein "stagein"
#define ATTR_stageout "stageout"
#define ATTR_queue "queue"
#define ATTR_server "server"
#define ATTR_ctime "ctime"
#define ATTR_mtime "mtime"
#define ATTR_qtime "qtime"
#define ATTR_etime "etime"
#define ATTR_euser "euser"
#define ATTR_egroup "egroup"
#define ATTR_substate "substate"
#define ATTR_comment "comment"
#define ATTR_umask "umask"
#define ATTR_submit_args "submit_args"
#define ATTR_submit_host "submit_host"
#define ATTR_init_work_dir "init_work_dir"
#define ATTR_start_time "start_time"
#define ATTR_start_count "start_count"
#define ATTR_comp_time "comp_time"
#define ATTR_hashname "hashname"
#define ATTR_qrank "queue_rank"
#define ATTR_sched_hint "sched_hint"
#define ATTR_altid "alt_id"
#define ATTR_node_exclusive "node_exclusive"
#define ATTR_jobtype "jobtype"
#define ATTR_total_runtime "total_runtime"

/* Attributes of queues, and for the most part of the server too. */
#define ATTR_qtype "queue_type"
#define ATTR_enable "enabled"
#define ATTR_start "started"
#define ATTR_total "total_jobs"
#define ATTR_count "state_count"
#define ATTR_maxrun "max_running"
#define ATTR_maxque "max_queuable"
#define ATTR_maxuserque "max_user_queuable"
#define ATTR_maxuserrun "max_user_run"
#define ATTR_maxgrprun "max_group_run"
#define ATTR_rescdflt "resources_default"
#define ATTR_rescmax "resources_max"
#define ATTR_rescmin "resources_min"
#define ATTR_rescassn "resources_assigned"
#define ATTR_routedest "route_destinations"
#define ATTR_fromroute "from_route_only"
#define ATTR_keepcompleted "keep_completed"
#define ATTR_killdelay "kill_delay"
#define ATTR_acluren "acl_user_enable"
#define ATTR_acluser "acl_users"
#define ATTR_aclgren "acl_group_enable"
#define ATTR_aclgroup "acl_groups"
#define ATTR_aclhten "acl_host_enable"
#define ATTR_aclhost "acl_hosts"

/* Attributes of the server. */
#define ATTR_status "server_state"
#define ATTR_dfltque "default_queue"
#define ATTR_queryother "query_other_jobs"
#define ATTR_rescavail "resources_available"
#define ATTR_schedit "scheduler_iteration"
#define ATTR_pbsversion "pbs_version"
#define ATTR_nextjobnum "next_job_number"
#define ATTR_scheduling "scheduling"
#define ATTR_managers "managers"
#define ATTR_operators "operators"
#define ATTR_logevents "log_events"
#define ATTR_mailfrom "mail_from"

/* Attributes of nodes. */
#define ATTR_NODE_state "state"
#define ATTR_NODE_np "np"
#define ATTR_NODE_properties "properties"
#define ATTR_NODE_ntype "ntype"
#define ATTR_NODE_jobs "jobs"
#define ATTR_NODE_status "status"
#define ATTR_NODE_note "note"
#define ATTR_NODE_gpus "gpus"
#define ATTR_NODE_power_state "power_state"

/* The states and types of a node. */
#define ND_free "free"
#define ND_offline "offline"
#define ND_down "down"
#define ND_reserve "reserve"
#define ND_busy "busy"
#define ND_job_exclusive "job-exclusive"
#define ND_job_sharing "job-sharing"
#define ND_state_unknown "state-unknown"
#define ND_timeshared "time-shared"
#define ND_cluster "cluster"

#define USER_HOLD "u"
#define OTHER_HOLD "o"
#define SYSTEM_HOLD "s"
#define NO_HOLD "n"

#define SIG_SUSPEND "suspend"
#define SIG_RESUME "resume"

/* Extensions. Those that end in = take a value. */
#define DELDELAY "deldelay="
#define DELPURGE "delpurge="
#define DELASYNC "delasync"
#define PURGECOMP "purgecomplete="
#define ARRAY_RANGE "array_range="
#define EXECQUEONLY "exec_queue_only"
#define RERUNFORCE "force"

#define MSG_OUT 1
#define MSG_ERR 2

#define SHUT_SIG (-1)
#define SHUT_IMMEDIATE 0
#define SHUT_DELAY 1
#define SHUT_QUICK 2

/* Lengths, without the final NUL. */
#define PBS_MAXHOSTNAME 1024
#define PBS_MAXSERVERNAME 1024
#define PBS_MAXDEST 1024
#define PBS_MAXUSER 32
#define PBS_MAXGRPN 16
#define PBS_MAXQUEUENAME 15
#define PBS_MAXSEQNUM 8
#define PBS_MAXJOBARRAYLEN 7
#define PBS_MAXPORTNUM 5
#define PBS_MAXSVRJOBID 1046
#define PBS_MAXCLTJOBID 2084
#define PBS_MAXROUTEDEST 1046

#define PBS_MAXJOBARRAY 99999

#define PBS_BATCH_SERVICE_NAME "pbs"
#define PBS_BATCH_SERVICE_PORT 15001
#define PBS_MOM_SERVICE_NAME "pbs_mom"
#define PBS_MOM_SERVICE_PORT 15002
#define PBS_MANAGER_SERVICE_NAME "pbs_resmom"
#define PBS_MANAGER_SERVICE_PORT 15003
#define PBS_SCHEDULER_SERVICE_NAME "pbs_sched"
#define PBS_SCHEDULER_SERVICE_PORT 15004

enum mgr_cmd {
    MGR_CMD_CREATE,
    MGR_CMD_DELETE,
    MGR_CMD_SET,
    MGR_CMD_UNSET,
    MGR_CMD_LIST,
    MGR_CMD_PRINT,
    MGR_CMD_ACTIVE
};

enum mgr_obj { MGR_OBJ_NONE = -1, MGR_OBJ_SERVER, MGR_OBJ_QUEUE, MGR_OBJ_JOB, MGR_OBJ_NODE };

enum batch_op { SET, UNSET, INCR, DECR, EQ, NE, GE, GT, LE, LT, DFLT, MERGE, INCR_OLD, SET_PLUGIN };

struct attrl {
    struct attrl *next;
    char *name;
    char *resource; /* NULL if there is none; a caller may also give "" */
    char *value;
    enum batch_op op;
};

/* The same, where op is a change or a comparison. */
struct attropl {
    struct attropl *next;
    char *name;
    char *resource;
    char *value;
    enum batch_op op;
};

struct batch_status {
    struct batch_status *next;
    char *name;
    struct attrl *attribs;
    char *text;
};

/* The handle of a reservation. */
typedef int resource_t;
#define RESOURCE_T_NULL 0
#define RESOURCE_T_ALL (-1)

#ifdef __cplusplus
extern "C" {
#endif

/* The name of the server that was last connected to; never NULL. */
extern char *pbs_server;

/* A handle from 1 up, or minus the error number. NULL or "" is the default server. */
int pbs_connect(char *server);
int pbs_disconnect(int connection);
int pbs_query_max_connections(void);

/* The default server, its fallback (always "") and the list of both. Not to be freed. */
char *pbs_default(void);
char *pbs_fbserver(void);
char *pbs_get_server_list(void);

/* Why the last call on the connection failed, or NULL if it did not; valid until the next call.
 * Given what a failed pbs_connect returned, says why that failed. */
char *pbs_geterrmsg(int connection);

/* script is a path, and extension is ignored. The caller frees the job's id. */
char *pbs_submit(int connection, struct attropl *attributes, char *script, char *destination,
                 char *extension);

/* These are for Torque's internals: its C++ containers, and the interface of a torque.cfg. The
 * first and the last give PBSE_NOSUP, and the other NULL. */
struct sockaddr;
int pbs_submit_hash_ext(int connection, void *attributes, void *resources, char *script,
                        char *destination, char *extension, char **id, char **message);
char *trq_get_if_name(void);
int trq_set_preferred_network_interface(char *name, struct sockaddr *address);

/* Each gives a list for pbs_statfree. It is also NULL, with pbs_errno 0, when there is nothing to
 * list. An empty id or name means all, and so does an empty list of wanted attributes. */
struct batch_status *pbs_statjob(int connection, char *id, struct attrl *wanted, char *extension);
struct batch_status *pbs_statque(int connection, char *name, struct attrl *wanted, char *extension);
struct batch_status *pbs_statnode(int connection, char *name, struct attrl *wanted,
                                  char *extension);
struct batch_status *pbs_statserver(int connection, struct attrl *wanted, char *extension);
struct batch_status *pbs_selstat(int connection, struct attropl *criteria, char *extension);
struct batch_status *pbs_selstatattr(int connection, struct attropl *criteria, struct attrl *wanted,
                                     char *extension);

/* Does nothing for NULL, or for a list from the calls above that it has already freed. */
void pbs_statfree(struct batch_status *list);

/* The ids, ending with NULL. One call of free releases the array and its strings. */
char **pbs_selectjob(int connection, struct attropl *criteria, char *extension);

/* The name of the job's server, for the caller to free. */
char *pbs_locjob(int connection, char *id, char *extension);

int pbs_alterjob(int connection, char *id, struct attrl *attributes, char *extension);
int pbs_alterjob_async(int connection, char *id, struct attrl *attributes, char *extension);
int pbs_checkpointjob(int connection, char *id, char *extension);
int pbs_deljob(int connection, char *id, char *extension);
/* Empty holds are USER_HOLD. */
int pbs_holdjob(int connection, char *id, char *holds, char *extension);
int pbs_rlsjob(int connection, char *id, char *holds, char *extension);
int pbs_movejob(int connection, char *id, char *destination, char *extension);
/* streams is MSG_OUT, MSG_ERR or their sum. */
int pbs_msgjob(int connection, char *id, int streams, char *message, char *extension);
int pbs_orderjob(int connection, char *id, char *other_id, char *extension);
int pbs_rerunjob(int connection, char *id, char *extension);
int pbs_sigjob(int connection, char *id, char *signal, char *extension);
int pbs_sigjobasync(int connection, char *id, char *signal, char *extension);

int pbs_runjob(int connection, char *id, char *hosts, char *extension);
int pbs_asyrunjob(int connection, char *id, char *hosts, char *extension);
int pbs_stagein(int connection, char *id, char *hosts, char *extension);

/* command is MGR_CMD_CREATE, _DELETE, _SET or _UNSET. The server's own name is empty. */
int pbs_manager(int connection, int command, int object_type, char *name,
                struct attropl *attributes, char *extension);
int pbs_terminate(int connection, int manner, char *extension);
int pbs_gpumode(int connection, char *node, char *gpu, int mode);

/* Each of the four arrays gets a number for each resource, such as "nodes=2:ppn=4". */
int pbs_rescquery(int connection, char **resources, int count, int *available, int *allocated,
                  int *reserved, int *down);
int pbs_rescreserve(int connection, char **resources, int count, resource_t *reservation);
int pbs_rescrelease(int connection, resource_t reservation);
/* Whether the resource is free: "yes", "no", "never", or "?" on failure. */
char *avail(int connection, char *resource);
/* The number of all nodes, and of those that are not free; -1 on failure. Both always ask. */
int totpool(int connection, int update);
int usepool(int connection, int update);

#ifdef __cplusplus
}
#endif

#endif
