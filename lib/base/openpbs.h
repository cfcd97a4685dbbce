/* openpbs.h - what the commands and the server of the OpenPBS dialect agree on. The wire protocol
 * stays Torque's, and so do the numbers of errors on it. */
#ifndef PBSGRID_BASE_OPENPBS_H
#define PBSGRID_BASE_OPENPBS_H

#include <stdint.h>

/* The extension of a status or select request that asks for OpenPBS's attributes. Any of the
 * letters below may follow it. */
#define OPENPBS_VIEW "openpbs:"
#define OPENPBS_FINISHED "x"     /* with finished jobs */
#define OPENPBS_WITH_MEMBERS "t" /* each array, and then its members */
#define OPENPBS_AS_MEMBERS "T"   /* the members in place of their array */
#define OPENPBS_ARRAYS "J"       /* no other jobs */
#define OPENPBS_RESOURCES "r"    /* of the server: with its custom resources */

/* A cause that Torque has no number for travels as OpenPBS's plus this, clear of Torque's. */
#define OPENPBS_OFFSET 1024

enum {
    OPENPBS_NODE_SPECIFICATION = 15089 + OPENPBS_OFFSET,
    OPENPBS_ARRAY_SIZE = 15107 + OPENPBS_OFFSET,
    OPENPBS_NOT_IN_SELECT = 15108 + OPENPBS_OFFSET,
    OPENPBS_BESIDE_SELECT = 15109 + OPENPBS_OFFSET,
    OPENPBS_NODES_BESIDE_SELECT = 15110 + OPENPBS_OFFSET,
    OPENPBS_PLACE_WITHOUT_SELECT = 15111 + OPENPBS_OFFSET,
    OPENPBS_JOB_FINISHED = 15139 + OPENPBS_OFFSET,
    OPENPBS_NO_HISTORY = 15140 + OPENPBS_OFFSET,
    OPENPBS_MEMBER_FINISHED = 15159 + OPENPBS_OFFSET,
    OPENPBS_MAX_WITHOUT_MIN = 15162 + OPENPBS_OFFSET,
    OPENPBS_MIN_ABOVE_MAX = 15163 + OPENPBS_OFFSET,
    OPENPBS_NOT_AN_ARRAY = 15231 + OPENPBS_OFFSET,
};

/* OpenPBS's number and words for an error on the wire. */
int32_t openpbs_error_number(int32_t code);
const char *openpbs_error_text(int32_t code);
/* The error on the wire for a number of OpenPBS's. */
int32_t openpbs_error_code(int32_t number);

#endif
