/* result_rows.h - the rows of the result folder's tables (docs/reference/results.md). */
#ifndef PBSGRID_RESULTS_RESULT_ROWS_H
#define PBSGRID_RESULTS_RESULT_ROWS_H

#include "replay/replay.h"

/* What every format has. */
#define JOBS_OPENING \
    "job_id,workload_name,submission_time,requested_number_of_resources,requested_time,success," \
    "final_state,starting_time,execution_time,finish_time,waiting_time,turnaround_time,stretch," \
    "allocated_resources,user,site,deadline,recorded_wait,reason"
#define JOBS_HEADER JOBS_OPENING ",eligible_time"
#define TRANSFERS_OPENING \
    "job_id,kind,file,route,start,end,bytes,transfer,source,target,node,rate,cancelled"
#define TRANSFERS_HEADER TRANSFERS_OPENING ",asked"
#define RUNS_OPENING "job_id,kind,start,end,allocated_resources,exclusive,user,group,queue,exempt"
#define RUNS_HEADER RUNS_OPENING ",account,qos"
#define NEEDS_HEADER "job_id,need,name,amount,site"
#define SHARES_OPENING "job_id,node,start,end,memory,gpus"
#define SHARES_HEADER SHARES_OPENING ",consumed"
#define EVENTS_HEADER "time,event,job_id,file,resource,bytes,master,copy"
#define TRACE_HEADER "time,sender,sender_site,receiver,receiver_site,job_id,message"

/* The file of the job's checkpoints, as the tables name it. The caller frees it. */
char *result_image_name(const struct workload *workload, int32_t row);

/* Each appends any number of lines to out. */
void result_rows_needs(GString *out, const struct replay *replay, int32_t row);
void result_rows_members(GString *out, const struct replay *replay, int32_t array);
void result_rows_shares(GString *out, const struct replay *replay, const struct job_status *done);

/* Each appends one line to out. */
void result_row_job(GString *out, const struct replay *replay, const struct job_status *done);
void result_row_transfer(GString *out, const struct replay *replay,
                         const struct stretch_record *stretch);
/* kind is one of those of runs.csv. */
void result_row_run(GString *out, const struct replay *replay, const char *kind,
                    const struct job_status *run);
/* For a replica's record, or that of a job which is booked or displaced. */
void result_row_event(GString *out, const struct replay *replay, const struct record *record);
void result_row_message(GString *out, const struct replay *replay, const struct record *record);

#endif
