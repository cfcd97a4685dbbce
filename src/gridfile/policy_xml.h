/* policy_xml.h - a site's policy as elements of the grid file (docs/reference/site-policy.md). */
#ifndef PBSGRID_GRIDFILE_POLICY_XML_H
#define PBSGRID_GRIDFILE_POLICY_XML_H

#include "resource/site_policy.h"

#define CREDENTIAL_WORDS "user group queue account qos"
#define USUAL_RESERVATION_DEPTH 2

/* Gets an element's name, and its attributes as name, value, name, value, ending in NULL. */
typedef void element_visitor(const char *element, char *const *attributes, void *context);

/* Visits the elements that state the policy, which may be NULL. Defaults are left out. */
void policy_each_element(const struct site_policy *policy, element_visitor *visit, void *context);

/* A time of the timeline, as a grid file has it. The caller frees it. */
char *moment_format(int64_t time, bool dated, bool civil);

#endif
