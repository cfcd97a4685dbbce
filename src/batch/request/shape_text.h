/* shape_text.h - a shape as the PBS resources that ask for it. */
#ifndef PBSGRID_REQUEST_SHAPE_TEXT_H
#define PBSGRID_REQUEST_SHAPE_TEXT_H

#include "lib/base/attributes.h"
#include "resource/shape.h"

/* Appends Resource_List entries: Torque's nodes for ARRANGE_NODES, and otherwise a select. */
void shape_to_resources(const struct shape *shape, struct attribute_list *list);

#endif
