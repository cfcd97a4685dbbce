/* block_request.h - the command of BATCH_CONTROL behind qsub -W block=true. It is answered when the
 * job is complete, with one object. */
#ifndef PBSGRID_WIRE_BLOCK_REQUEST_H
#define PBSGRID_WIRE_BLOCK_REQUEST_H

#define BLOCK_COMMAND "block"
#define BLOCK_JOB "job"       /* its argument */
#define BLOCK_STATUS "status" /* what qsub exits with */
#define BLOCK_NEWS "news"     /* what went wrong that the status does not tell; may be absent */

#endif
