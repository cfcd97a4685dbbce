/* mom_stop.h - ends what a system's server has left running. */
#ifndef PBSGRID_LIVE_MOM_STOP_H
#define PBSGRID_LIVE_MOM_STOP_H

/* For a system whose server has stopped: shuts its moms down, and waits until they and all their
 * jobs' processes are gone. */
void moms_stop(const char *system);

#endif
