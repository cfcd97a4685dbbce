#include "lib/base/openpbs.h"

#include "lib/base/pbs_error.h"

#include <stddef.h>

#define OWN(code) (code), (code)-OPENPBS_OFFSET

/* A NULL text is Torque's. */
static const struct refusal {
    int32_t code, number;
    const char *text;
} refusals[] = {
    { PBSE_UNKJOBID, 15001, "Unknown Job Id" },
    { PBSE_BADHOST, 15008, NULL },
    { PBSE_SYSTEM, 15010, "System error: " },
    { PBSE_INTERNAL, 15011, NULL },
    { PBSE_UNKSIG, 15013, NULL },
    { PBSE_BADATVAL, 15014, "Illegal attribute or resource value" },
    { PBSE_MODATRRUN, 15015, NULL },
    { PBSE_BADSTATE, 15016, NULL },
    { PBSE_UNKQUE, 15018, NULL },
    { PBSE_QUNOENB, 15021, NULL },
    { PBSE_QACESS, 15022, NULL },
    { PBSE_BADUSER, 15023, NULL },
    { PBSE_HOPCOUNT, 15024, "Job routing over too many hops" },
    { PBSE_QUEEXIST, 15025, NULL },
    { PBSE_ATTRTYPE, 15026, "Incompatible type" },
    { PBSE_QUEBUSY, 15027, "Cannot delete busy object" },
    { PBSE_QUENBIG, 15028, NULL },
    { PBSE_NOSUP, 15029, NULL },
    { PBSE_QUENOEN, 15030, NULL },
    { PBSE_PROTOCOL, 15031, NULL },
    { PBSE_BADATLST, 15032, NULL },
    { PBSE_NOSERVER, 15034, NULL },
    { PBSE_UNKRESC, 15035, "Unknown resource" },
    { PBSE_EXCQRESC, 15036, "Job violates queue and/or server resource limits" },
    { PBSE_QUENODFLT, 15037, NULL },
    { PBSE_NORERUN, 15038, NULL },
    { PBSE_ROUTEREJ, 15039, "Job rejected by all possible destinations" },
    { PBSE_BADSCRIPT, 15042, NULL },
    { PBSE_RESCUNAV, 15044, NULL },
    { PBSE_BADGRP, 15045, NULL },
    { PBSE_MAXQUED, 15046, NULL },
    { PBSE_MAXUSERQUED, 15046, "Maximum number of jobs already in queue" },
    { PBSE_BADDEPEND, 15054, NULL },
    { PBSE_SVRDOWN, 15060, "Request not allowed: Server shutting down" },
    { PBSE_UNKNODE, 15062, NULL },
    { PBSE_UNKNODEATR, 15063, "Unknown node-attribute " },
    { PBSE_NONODES, 15064, NULL },
    { PBSE_NODENBIG, 15065, "Node name is too big" },
    { PBSE_NODEEXIST, 15066, NULL },
    { PBSE_BADNDATVAL, 15067, "Illegal value for node" },
    { PBSE_UNKARRAYID, 15001, "Unknown Job Id" },
    { PBSE_BAD_ARRAY_REQ, 15004, "Invalid request" },
    { PBSE_INVALID_SYNTAX, 15089, "node(s) specification error" },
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

    return refusal ? refusal->number : code;
}

const char *openpbs_error_text(int32_t code)
{
    const struct refusal *refusal = find(code);

    return refusal && refusal->text ? refusal->text : pbs_error_text(code);
}
