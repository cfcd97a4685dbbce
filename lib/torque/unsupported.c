/* Calls that pbs_python binds, and that have no meaning outside Torque's own code. */
#include "lib/include/pbs_ifl.h"

#include <stddef.h>

int pbs_submit_hash_ext(int connection, void *attributes, void *resources, char *script,
                        char *destination, char *extension, char **id, char **message)
{
    (void)connection;
    (void)attributes;
    (void)resources;
    (void)script;
    (void)destination;
    (void)extension;
    if (id)
        *id = NULL;
    if (message)
        *message = NULL;
    return pbs_errno = PBSE_NOSUP;
}

char *trq_get_if_name(void)
{
    return NULL;
}

int trq_set_preferred_network_interface(char *name, struct sockaddr *address)
{
    (void)name;
    (void)address;
    return pbs_errno = PBSE_NOSUP;
}
