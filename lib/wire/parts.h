/* parts.h - what a shepherd tells the parts of a co-allocated job, for its commands to read. */
#ifndef PBSGRID_WIRE_PARTS_H
#define PBSGRID_WIRE_PARTS_H

/* Variables. */
#define PART_RANK "PBSGRID_RANK"
#define PART_COUNT "PBSGRID_PARTS"
#define PART_FOLDER "PBSGRID_RUN_DIR"
/* The folder that a job's private one, PBS_JOBDIR, stands in for until the job ends. */
#define PART_STANDS_FOR "PBSGRID_START_DIR"

/* Within PART_FOLDER, by rank. */
#define PART_FILES "part.%u"
#define PART_NODE_FILE PART_FILES "/nodes"

/* The file of PART_FOLDER which appears when the part of a rank has ended. */
#define PART_ENDED "ended.%d"

#endif
