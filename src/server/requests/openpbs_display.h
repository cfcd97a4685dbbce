/* openpbs_display.h - a job's attributes for a client that asks for OPENPBS_VIEW. The view must
 * have a survey. */
#ifndef PBSGRID_REQUESTS_OPENPBS_DISPLAY_H
#define PBSGRID_REQUESTS_OPENPBS_DISPLAY_H

#include "server/requests/job_display.h"

/* In the order of a reply. It ends with a NULL name. */
extern const struct attribute_def openpbs_job_attributes[];

job_shower *openpbs_shower_for(const struct attribute_def *def);

/* Call before showing that attribute. Returns false if it is left out. A member that has not run
 * shows most of its array's, for which the view is changed. */
bool openpbs_view_for(struct job_display *view, const char *name);

#endif
