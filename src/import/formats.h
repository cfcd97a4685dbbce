/* formats.h - between import.c and the readers of each format. */
#ifndef PBSGRID_IMPORT_FORMATS_H
#define PBSGRID_IMPORT_FORMATS_H

#include "import/inventory.h"
#include "import/optorsim.h"
#include "text/lines.h"

/* One file being read, and where its facts go. */
struct dump {
    struct lines *lines;
    struct inventory *inventory; /* of the file's site */
    struct optorsim *optorsim;
    GPtrArray *notes;
    int64_t stray_count, first_stray;
};

/* Counts a line that was not understood; the user is told after the file. */
static inline void dump_stray(struct dump *dump, int64_t line)
{
    if (dump->stray_count++ == 0)
        dump->first_stray = line;
}

/* Each returns 0, or -1 with the file and line in err. */
typedef int dump_reader(struct dump *dump, struct error *err);

dump_reader read_listing;     /* pbsnodes -a, qmgr's "list node", qstat -f */
dump_reader read_queue_table; /* qstat -q, qstat -Q */
dump_reader read_xml;         /* pbsnodes -x, qstat -x */
dump_reader read_json;        /* pbsnodes -F json */
dump_reader read_nodes_file, read_alea_machines, read_qmgr;
dump_reader read_optorsim_grid, read_optorsim_jobs, read_optorsim_parameters;
dump_reader read_optorsim_bandwidths, read_optorsim_shares;

#endif
