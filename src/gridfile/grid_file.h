/* grid_file.h - reads a grid file (docs/reference/grid-file.md). */
#ifndef PBSGRID_GRIDFILE_GRID_FILE_H
#define PBSGRID_GRIDFILE_GRID_FILE_H

#include "gridfile/settings.h"
#include "resource/topology.h"

#define GRID_FILE_FORMAT 1

/* Each returns a topology that the caller owns, and sets the attributes of <grid> in settings,
 * which may be NULL. On failure: NULL, "FILE:LINE: cause" in err (never ERR_USAGE), and the
 * settings unchanged. */
struct topology *grid_file_read(const char *path, struct settings *settings, struct error *err);
/* label stands for the file's name in messages. */
struct topology *grid_file_parse(const char *text, const char *label, struct settings *settings,
                                 struct error *err);
/* The grid of etc/builtin-grid.xml, which is part of the program. */
struct topology *grid_file_builtin(struct settings *settings, struct error *err);

/* A copy of grid with the sites, routers, storage, links and, if with_nodes, the nodes of a grid
 * file, which may name what grid has. Anything else in the file is refused. */
struct topology *grid_file_extend(const struct topology *grid, const char *text, const char *label,
                                  bool with_nodes, struct error *err);

/* Gives grid the policy of a grid file, as maui_policy_impose does. */
int grid_file_impose_policy(struct topology *grid, const char *text, struct error *err);

#endif
