/* mom.h - a site's hands. It gives each run a shepherd, and stands between those and the server.
 *
 * A run's folder is made before it starts and removed once the server has committed its end, so no
 * mom starts it again. A mom and its shepherds share one lock, so a new mom begins only when all
 * that the last one ran is gone. */
#ifndef PBSGRID_MOM_H
#define PBSGRID_MOM_H

#include "lib/base/error.h"

/* Call it in the system's folder, with the site's own and the listening sockets of wire.h. It
 * returns when it has neither a server nor a running job, or is told to shut down, or its folder
 * is removed. When the process has gone, each shepherd ends its run as qdel would. */
int mom_serve(const char *folder, struct error *err);

#endif
