/* workflow_request.h - CONTROL_SUBMIT, which enters several jobs, or none of them.
 *
 * Its arguments are the attributes that all the jobs have, and any number named SUBMIT_JOBS. Each
 * of those is a JSON list of jobs, which come after their parents. A job has:
 *   where     what to put before a refusal's cause
 *   set       [NAME, RESOURCE or null, VALUE] for each attribute of its own
 *   script
 * and may have:
 *   queue, notes (a list of clauses for its comment), delay (seconds before it may start)
 *   cancel    the microseconds from now after which it is deleted
 *   after     its parents, by their places among the jobs from 0
 *   segment   from 1
 *   arrival   its place in the order in which the jobs enter their queues
 *   needs     the hosts and properties that the grid must have
 *   estimate  true if its walltime is only its expected run time
 *   inputs, outputs   each {name, size, site, written}; a relative name that is written, or is not
 *                     in the catalogue, lies in init_work_dir; an input may have writer, which is a
 * place The reply has SUBMIT_IDS, separated by spaces, and a SUBMIT_NOTE for what was ignored or
 * assumed.
 */
#ifndef PBSGRID_LIVE_WORKFLOW_REQUEST_H
#define PBSGRID_LIVE_WORKFLOW_REQUEST_H

#define CONTROL_SUBMIT "submit"

#define SUBMIT_JOBS "(jobs)"
#define SUBMIT_DISPATCH "(dispatch)" /* beats the system's own */
#define SUBMIT_IDS "ids"
#define SUBMIT_NOTE "note"

#endif
