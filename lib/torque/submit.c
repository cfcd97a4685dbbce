#include "lib/torque/submit.h"

#include "lib/base/pbs_error.h"
#include "lib/script/script.h"
#include "lib/torque/call.h"
#include "lib/wire/locate.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* An address has chosen the connection, and is used up. A name may be a partner's of that server.
 */
static char *for_server(const char *destination)
{
    const char *at = strchr(destination, '@');

    return at && (!at[1] || locate_is_address(at + 1))
               ? strndup(destination, (size_t)(at - destination))
               : strdup(destination);
}

static char *submit(struct call *call, struct attropl *attributes, const char *script,
                    size_t length, const char *destination)
{
    char *queue = for_server(destination ? destination : "");
    char *id = NULL;

    call_copy_list(call, &call->attributes, attributes, false);
    if (call_allocated(call, queue) && !call_failed(call) &&
        client_submit(call->client, queue, &call->attributes, script, length, &id, &call->err) <
            0 &&
        !call_failed(call))
        call->err.pbs_code = PBSE_SYSTEM;
    free(queue);
    call_end(call);
    return id;
}

char *submit_script_text(int connection, struct attropl *attributes, const char *script,
                         size_t length, const char *destination)
{
    struct call call;

    call_begin(&call, connection);
    return submit(&call, attributes, script, length, destination);
}

static void read_script(struct call *call, const char *path, struct dis_buffer *script)
{
    FILE *file = fopen(path, "re");
    char block[BUFSIZ];

    while (file && !feof(file) && !ferror(file) && script->length <= SCRIPT_MAX_BYTES &&
           !script->failed)
        dis_buffer_append(script, block, fread(block, 1, sizeof block, file));
    if (!file || ferror(file) || script->failed)
        error_set_pbs(&call->err, PBSE_BADSCRIPT, "cannot read the script %s: %s", path,
                      strerror(errno));
    else if (script->length > SCRIPT_MAX_BYTES)
        error_set_pbs(&call->err, PBSE_BADSCRIPT, "the script %s is too long", path);
    if (file)
        fclose(file);
}

char *pbs_submit(int connection, struct attropl *attributes, char *script, char *destination,
                 char *extension)
{
    struct call call;
    struct dis_buffer text = { 0 };

    (void)extension; /* no server reads one in a submission */
    call_begin(&call, connection);
    if (script && *script)
        read_script(&call, script, &text);

    char *id = submit(&call, attributes, text.data ? text.data : "", text.length, destination);

    dis_buffer_clear(&text);
    return id;
}
