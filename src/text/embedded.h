/* embedded.h - files of etc/ that make compiles in, so that none is looked up at run time. */
#ifndef PBSGRID_TEXT_EMBEDDED_H
#define PBSGRID_TEXT_EMBEDDED_H

extern const char embedded_grid_xsd[];
extern const char embedded_workflow_xsd[];
extern const char embedded_builtin_grid_xml[];
extern const char embedded_report_css[];

#endif
