#include "lib/base/openpbs.h"

#include "lib/base/pbs_error.h"

#include <stddef.h>

#define OWN(code) (code), (code)-OPENPBS_OFFSET

/* Torque has two errors more before this run of them, which is otherwise the same. */
#define FIRST_SHIFTED PBSE_BADHOST
#define LAST_SHIFTED PBSE_NOTSNODE
#define SHIFT 2

/* Those with other words or numbers. A NULL text is Torque's. */
static const struct refusal {
    int32_t code, number;
    const char *text;
} refusals[] = {
    { PBSE_UNKJOBID, 15001, "Unknown Job Id" },
    { PBSE_SYSTEM, 15010, "System error: " },
    { PBSE_BADATVAL, 15014, "Illegal attribute or resource value" },
    { PBSE_HOPCOUNT, 15024, "Job routing over too many hops" },
    { PBSE_ATTRTYPE, 15026, "Incompatible type" },
    { PBSE_QUEBUSY, 15027, "Cannot delete busy object" },
    { PBSE_UNKRESC, 15035, "Unknown resource" },
    { PBSE_EXCQRESC, 15036, "Job violates queue and/or server resource limits" },
    { PBSE_ROUTEREJ, 15039, "Job rejected by all possible destinations" },
    { PBSE_MAXUSERQUED, 15046, "Maximum number of jobs already in queue" },
    { PBSE_SVRDOWN, 15060, "Request not allowed: Server shutting down" },
    { PBSE_UNKNODEATR, 15063, "Unknown node-attribute " },
    { PBSE_NODENBIG, 15065, "Node name is too big" },
    { PBSE_BADNDATVAL, 15067, "Illegal value for node" },
    { PBSE_UNKARRAYID, 15001, "Unknown Job Id" },
    { PBSE_BAD_ARRAY_REQ, 15004, "Invalid request" },
    { PBSE_INVALID_SYNTAX, 15089, "node(s) specification error" },
    { PBSE_EOF, PBSE_PROTOCOL - SHIFT, "Premature end of message" },
    { PBSE_TIMEOUT, PBSE_PROTOCOL - SHIFT, NULL },
    { OWN(OPENPBS_NODE_SPECIFICATION), "node(s) specification error" },
    { OWN(OPENPBS_ARRAY_SIZE), "Array job exceeds server or queue size limit" },
    { OWN(OPENPBS_NOT_IN_SELECT), "Resource invalid in \"select\" specification" },
    { OWN(OPENPBS_BESIDE_SELECT),
      "\"-lresource=\" cannot be used with \"select\" or \"place\", resource is" },
    { OWN(OPENPBS_NODES_BESIDE_SELECT), "Cannot be used with select or place" },
    { OWN(OPENPBS_PLACE_WITHOUT_SELECT), "Cannot have \"place\" without \"select\"" },
    { OWN(OPENPBS_JOB_FINISHED), "Job has finished" },
    { OWN(OPENPBS_NO_HISTORY), "PBS is not configured to maintain job history" },
    { OWN(OPENPBS_MEMBER_FINISHED), "Request invalid for finished array subjob" },
    { OWN(OPENPBS_MAX_WITHOUT_MIN), "Cannot have \"max_walltime\" without \"min_walltime\"" },
    { OWN(OPENPBS_MIN_ABOVE_MAX), "\"min_walltime\" can not be greater than \"max_walltime\"" },
    { OWN(OPENPBS_NOT_AN_ARRAY), "Attribute has to be set on an array job" },
};

static const struct refusal *find(int32_t code)
{
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++)
        if (refusals[i].code == code)
            return &refusals[i];
    return NULL;
}

int32_t openpbs_error_number(int32_t code)
{
    const struct refusal *refusal = find(code);

    if (refusal)
        return refusal->number;
    if (code >= FIRST_SHIFTED && code <= LAST_SHIFTED)
        return code - SHIFT;
    return code > PBSE_FLOOR + OPENPBS_OFFSET ? code - OPENPBS_OFFSET : code;
}

int32_t openpbs_error_code(int32_t number)
{
    if (number + SHIFT < FIRST_SHIFTED)
        return number;
    return number + SHIFT <= LAST_SHIFTED ? number + SHIFT : number + OPENPBS_OFFSET;
}

const char *openpbs_error_text(int32_t code)
{
    const struct refusal *refusal = find(code);

    return refusal && refusal->text ? refusal->text : pbs_error_text(code);
}
