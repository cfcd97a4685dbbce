/* disruption.h - CONTROL_DISRUPT, which makes the next requests of a kind go wrong. */
#ifndef PBSGRID_LIVE_DISRUPTION_H
#define PBSGRID_LIVE_DISRUPTION_H

#define CONTROL_DISRUPT "disrupt"

/* Its arguments. Without a kind, it ends all disruptions. */
#define DISRUPT_KIND "kind"
#define DISRUPT_TIMES "times"
#define DISRUPT_MANNER "manner"
#define DISRUPT_ERROR "error" /* a refusal's number in the dialect, or 0 for a system error */

#define DISRUPT_KINDS \
    "submit status delete hold release alter signal rerun queue server node manage"
#define MANNER_REFUSE "refuse"
#define MANNER_HANG "hang"
#define MANNER_LOSE_REPLY "lose-reply"

#endif
