/* ferry.h - how a shepherd on a joined node gets a run's inputs from the server's machine, and its
 * results there. Each call waits out a partition, for as long as the server has not given the run
 * up and the mom is there. */
#ifndef PBSGRID_MOM_FERRY_H
#define PBSGRID_MOM_FERRY_H

#include "lib/base/error.h"
#include "mom/snapshot.h"
#include "mom/staged_file.h"

/* Brings a copy of each input into the run's folder, and makes that the input's remote. It stops
 * at the first failure, and for a run that is stopped. */
int ferry_fetch(struct run *run, GArray *inputs, struct error *err);
/* Removes what is left of those copies. */
void ferry_drop_fetched(const struct run *run);

struct shipment {
    mom_output output;
    const struct snapshot *earlier; /* a folder's earlier files are left out */
    GString *displaced;             /* gets a line for each file that had to make way */
    bool was_there; /* is set if a file had arrived before, as it has where the disk is shared */
};

/* Delivers an output to its remote. */
int ferry_ship(struct run *run, struct shipment *shipment, struct error *err);

/* As streams_deliver. */
void ferry_deliver_streams(struct run *run, bool succeeded, GString *failures);

/* As streams_open, for a job of qsub -I. */
int ferry_open_terminal(struct run *run, struct error *err);
/* Shows the last of what the job wrote there, if it has such a terminal, and hangs up. */
void ferry_close_terminal(struct run *run);

/* Lets the courier go, if there is one. */
void ferry_close(struct run *run);

#endif
