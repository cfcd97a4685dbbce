#include "batch/queues/openpbs_config.h"

#include "lib/base/units.h"

#define QUEUE "workq"
#define USUAL_HISTORY (14 * DAY)

void openpbs_config_fill(struct config *config, bool empty, int64_t now)
{
    static const char *const defaults[][2] = {
        { "scheduling", "True" },
        { "log_events", "511" },
        { "mailer", "/usr/sbin/sendmail" },
        { "mail_from", "adm" },
        { "query_other_jobs", "True" },
        { "scheduler_iteration", "600" },
        { "resv_enable", "True" },
        { "node_fail_requeue", "310" },
        { "max_array_size", "10000" },
        { "resend_term_delay", "5" },
        { "pbs_license_min", "0" },
        { "pbs_license_max", "2147483647" },
        { "pbs_license_linger_time", "31536000" },
        { "eligible_time_enable", "False" },
        { "job_history_enable", "True" },
        { "max_concurrent_provision", "5" },
        { "clear_topjob_estimates_enable", "False" },
        { "max_job_sequence_id", "9999999" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        list_add(&config->server, defaults[i][0], NULL, defaults[i][1]);
    list_add(&config->server, "resources_default", "ncpus", "1");
    list_add(&config->server, "default_chunk", "ncpus", "1");
    if (empty)
        return;

    struct queue *queue = config_add_stock_queue(config, QUEUE);

    attributes_remove(&queue->attributes, "resources_default", "walltime");
    queue->assumes_walltime = false;
    queue_set_mtime(queue, now);
    list_add(&config->server, "default_queue", NULL, QUEUE);
}

int64_t openpbs_config_history(const struct config *config)
{
    const char *asked = attributes_value(&config->server, "job_history_duration", NULL);
    int64_t time;

    if (!list_flag(&config->server, "job_history_enable"))
        return 0;
    return asked && parse_time(asked, &time, NULL) == 0 ? time : USUAL_HISTORY;
}
