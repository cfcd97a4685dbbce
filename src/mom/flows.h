/* flows.h - streams of bytes between the shepherds of one run, which outlast broken connections and
 * restarts of the server.
 *
 * They travel as parcels, through the moms and the server. A source keeps its bytes until it has
 * the sink's receipt, and reads no further while it keeps too many. A flow has a number that both
 * ends know; flow 0 carries errands, each way. No call blocks. */
#ifndef PBSGRID_MOM_FLOWS_H
#define PBSGRID_MOM_FLOWS_H

#include "mom/run.h"

/* A sister's own output and error go to the job's as these. */
#define FLOW_OF_STREAM(stream) (2U + 2U * (u_int)(stream))

/* One flow, as one of its ends names it. */
struct flow_name {
    u_int machine; /* that of the other end */
    u_int number;
};

struct flows;

/* They last as long as the process. */
struct flows *flows_create(const struct run *run);

/* It is readable while flows_work has something to do. */
int flows_descriptor(const struct flows *flows);
/* Sends all that can be read now, and writes all that can be written. */
void flows_work(struct flows *flows);

void flows_take_parcel(struct flows *flows, const mom_parcel *parcel);
/* After parcels may have been lost. */
void flows_repeat(struct flows *flows);

/* A name that the other end will not choose. */
struct flow_name flows_new_name(struct flows *flows, u_int machine);

/* Each takes the descriptor, and closes it when the flow has ended. A source that is made before
 * its sink must await that. */
void flows_add_source(struct flows *flows, struct flow_name name, int fd, bool awaits_sink);
void flows_add_sink(struct flows *flows, struct flow_name name, int fd);
/* Makes a pipe the source. Gives its other end, or -1 with the flow ended. */
int flows_add_pipe(struct flows *flows, struct flow_name name);

/* How much a source has been given so far, and whether its sink has written that much. */
uint64_t flows_mark(const struct flows *flows, struct flow_name name);
bool flows_have_passed(const struct flows *flows, struct flow_name name, uint64_t mark);
/* The same for all that every source has been given. */
bool flows_are_drained(const struct flows *flows);

void flows_send_errand(struct flows *flows, u_int machine, const mom_errand *errand);
/* Fills a zeroed errand, which the caller clears either way. False if none has come whole. */
bool flows_next_errand(struct flows *flows, u_int machine, mom_errand *errand);

#endif
