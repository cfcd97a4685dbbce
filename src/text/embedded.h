/* embedded.h - files of etc/ that make compiles in, so that none is looked up at run time. */
#ifndef PBSGRID_TEXT_EMBEDDED_H
#define PBSGRID_TEXT_EMBEDDED_H

extern const char embedded_grid_xsd[];
extern const char embedded_workflow_xsd[];
extern const char embedded_builtin_grid_xml[];

extern const char embedded_common_css[], embedded_common_js[];
extern const char embedded_live_css[], embedded_live_html[], embedded_live_js[],
    embedded_live_actions_js[], embedded_live_grid_js[], embedded_live_lists_js[];
extern const char embedded_report_css[], embedded_report_js[], embedded_report_gantt_js[],
    embedded_report_jobs_js[], embedded_report_save_js[], embedded_report_zoom_js[];

#endif
