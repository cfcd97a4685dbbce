#include "cmd/qsub/server_defaults.h"

#include "cmd/common/status.h"
#include "lib/script/directives.h"
#include "lib/script/job_values.h"
#include "lib/script/tasks.h"
#include "lib/wire/locate.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define DEFAULTS "default_qsub_arguments"

bool server_may_have_defaults(const char *server)
{
    struct location location;

    if (locate_system(server, &location, NULL) < 0 || location.port)
        return true;

    char *path = format_text("%s/" LOCATE_DEFAULTS_MARK, location.folder);
    const bool marked = access(path, F_OK) == 0;

    free(path);
    return marked;
}

static bool is_size(const struct attribute *item)
{
    return item->resource ? word_listed(SIZE_RESOURCES, item->resource)
                          : word_listed(JOB_TASKS, item->name);
}

static void add_missing(struct attribute_list *list, const struct attribute_list *defaults)
{
    const struct attribute_list own = *list;
    bool sized = false;

    for (size_t i = 0; i < own.count; i++)
        sized |= is_size(&own.items[i]);
    for (size_t i = 0; i < defaults->count; i++) {
        const struct attribute *item = &defaults->items[i];
        const struct attribute *present = attributes_find(list, item->name, item->resource);

        if ((!present || present >= list->items + own.count) && !(sized && is_size(item)))
            need_memory(attributes_append(list, item->name, item->resource, item->value));
    }
}

int server_defaults_apply(const struct command *command, struct job_request *request,
                          struct error *err)
{
    if (!server_may_have_defaults(command->server))
        return 0;

    struct batch_status *server =
        pbs_statserver(command->connection, &(struct attrl){ .name = DEFAULTS }, NULL);

    /* A proxy says only once why it has no server, and then hangs up. */
    if (!server && (pbs_errno == PBSE_BADCRED || pbs_errno == ECONNREFUSED))
        return error_set_pbs(err, pbs_errno, "submit error (%s)", command_cause(command));

    const char *arguments = server ? status_value(server, DEFAULTS, NULL) : NULL;
    char *directive = arguments ? format_text("#PBS %s\n", arguments) : NULL;
    struct job_request defaults = { 0 };
    const int result = directive ? directives_read(&defaults, directive, err) : 0;

    add_missing(&request->attributes, &defaults.attributes);
    add_missing(&request->variables, &defaults.variables);
    add_missing(&request->settings, &defaults.settings);
    job_request_clear(&defaults);
    free(directive);
    pbs_statfree(server);
    return result < 0 ? error_prefix(err, "the server's " DEFAULTS ": ") : 0;
}
