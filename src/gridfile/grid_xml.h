/* grid_xml.h - writes a grid file, which gridfile/grid_file.h reads back as the same grid. */
#ifndef PBSGRID_GRIDFILE_GRID_XML_H
#define PBSGRID_GRIDFILE_GRID_XML_H

#include "gridfile/settings.h"
#include "resource/topology.h"

/* Returns the text, to be freed with g_free. The effective settings become attributes of <grid>,
 * and the comment comes before it; either may be NULL. */
char *grid_xml_format(const struct topology *topology, const struct settings *settings,
                      const char *comment);

/* With no option but the discipline, which may be NULL. */
char *grid_xml_format_under(const struct topology *topology, const char *discipline);

/* A grid file that has nothing but that policy. */
char *grid_xml_format_policy(const struct site_policy *policy);

#endif
