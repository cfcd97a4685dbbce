/* swf.h - what tells an SWF trace from a job table. */
#ifndef PBSGRID_SWF_SWF_H
#define PBSGRID_SWF_SWF_H

#include <stdbool.h>

/* Whether a line that could head a job table names the fields of a trace. rest follows it. */
bool swf_has_column_names(const char *line, const char *rest);

#endif
