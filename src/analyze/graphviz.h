/* graphviz.h - a workflow's graph in the DOT language, with its critical path marked. */
#ifndef PBSGRID_ANALYZE_GRAPHVIZ_H
#define PBSGRID_ANALYZE_GRAPHVIZ_H

#include "analyze/analysis.h"

/* The caller frees the text. */
char *graphviz_format(const struct analysis *analysis);

#endif
