#include "server/execute/mail.h"

#include "server/execute/real_runs.h"

#include <inttypes.h>
#include <string.h>

static const char *setting(const struct system *system, const char *name)
{
    return attributes_value(&system->batch->config->server, name, NULL);
}

/* With NULL, for what Torque tells whatever was asked. */
static bool is_wanted(const struct system *system, const struct live_job *job, const char *points)
{
    const char *asked = packed_value(job->attributes, "Mail_Points", NULL);

    return batch_sends_mail(system->batch) && asked && !strchr(asked, 'p') &&
           (!points || strpbrk(asked, points));
}

/* Nothing that a mailer would take for an option, a file, a pipe or another header. */
static bool is_address(const char *text)
{
    return (g_ascii_isalnum(*text) || *text == '_') &&
           !text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "@._-+=%'")];
}

static GStrv list_recipients(const struct system *system, const struct live_job *job)
{
    const char *given = packed_value(job->attributes, "Mail_Users", NULL);
    const char *domain = setting(system, "mail_domain");
    const char *user = packed_value(job->attributes, "euser", NULL);
    const char *owner =
        domain || strchr(user, '@') ? user : packed_value(job->attributes, "Job_Owner", NULL);
    g_auto(GStrv) names = g_strsplit(given && *given ? given : owner, ",", -1);
    g_autoptr(GStrvBuilder) recipients = g_strv_builder_new();

    for (char **name = names; *name; name++) {
        g_strstrip(*name);

        g_autofree char *address =
            g_strconcat(*name, domain && !strchr(*name, '@') ? "@" : NULL, domain, NULL);
        if (is_address(address))
            g_strv_builder_add(recipients, address);
    }
    return g_strv_builder_end(recipients);
}

/* A user's text stays on its line. */
static void add_line(GString *letter, const char *label, const struct live_job *job,
                     const char *attribute)
{
    g_autofree char *text = live_job_text(job, attribute);

    g_string_append(letter, label);
    log_append_escaped(letter, text ? text : "", "");
    g_string_append_c(letter, '\n');
}

static char *compose(const struct system *system, const struct live_job *job, const char *to,
                     const char *news)
{
    const struct job_name id = batch_job_name(system->batch, job);
    GString *letter = g_string_new(NULL);

    g_string_printf(letter, "To: %s\nSubject: PBS JOB %s\nPrecedence: bulk\n\nPBS Job Id: %s\n", to,
                    id.text, id.text);
    add_line(letter, "Job Name:   ", job, "Job_Name");
    if (live_job_has_run(job)) {
        g_string_append(letter, "Exec host:  ");
        exec_host_write(letter, job->slots, job->slot_count, system_shows_ranges(system));
        g_string_append_c(letter, '\n');
    }
    g_string_append_printf(letter, "%s\n", news);
    add_line(letter, "Error_Path: ", job, "Error_Path");
    add_line(letter, "Output_Path: ", job, "Output_Path");
    return g_string_free(letter, false);
}

static void post(struct system *system, const struct live_job *job, const char *news)
{
    g_auto(GStrv) recipients = list_recipients(system, job);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *to = g_strjoinv(",", recipients);
    const char *sender = setting(system, "mail_from");

    if (!*recipients)
        return;
    g_strv_builder_add(words, setting(system, "sendmail_path"));
    g_strv_builder_add(words, "-f");
    g_strv_builder_add(words, sender ? sender : "adm");
    for (char **recipient = recipients; *recipient; recipient++)
        g_strv_builder_add(words, *recipient);

    struct outgoing *outgoing = g_new(struct outgoing, 1);
    *outgoing =
        (struct outgoing){ .mailer = g_strv_builder_end(words),
                           .letter = compose(system, job, to, news),
                           .sender = g_strdup(packed_value(job->attributes, "euser", NULL)) };
    g_ptr_array_add(system->outbox, outgoing);
}

void mail_begun(struct system *system, const struct live_job *job)
{
    if (is_wanted(system, job, "b"))
        post(system, job, "Begun execution");
}

static const char *cause_of_abort(const struct live_job *job)
{
    if (job->outcome == OUTCOME_KILLED)
        return "Job exceeded its walltime limit. Job was aborted\nSee Administrator for help";
    if (live_job_has_run(job) && job->exit_status >= 0)
        return NULL;
    return job->real && job->real->trouble ? job->real->trouble : job->reason;
}

void mail_finished(struct system *system, const struct live_job *job)
{
    const bool ran = live_job_has_run(job) && job->real;
    const char *cause = job->outcome == OUTCOME_DELETED ? NULL : cause_of_abort(job);
    const char points[] = { cause ? 'a' : '-', ran ? 'e' : '-', ran && job->exit_status ? 'f' : '-',
                            '\0' };

    if (!is_wanted(system, job, points))
        return;

    g_autoptr(GString) news = g_string_new("Execution terminated");
    if (cause)
        g_string_printf(news, "Aborted by PBS Server \n%s", cause);
    if (ran) {
        const struct measured_use *use = &job->real->use;

        g_string_append_printf(news,
                               "\nExit_status=%" PRId64 "\nresources_used.cput=%s\n"
                               "resources_used.mem=%" PRId64 "kb\nresources_used.vmem=%" PRId64
                               "kb\nresources_used.walltime=%s",
                               job->exit_status, format_clock(use->cput).text, use->mem / 1024,
                               use->vmem / 1024, format_clock(use->walltime).text);
    }
    post(system, job, news->str);
}

void mail_copy_failures(struct system *system, const struct live_job *job)
{
    const struct real_run *run = job->real;

    if (!is_wanted(system, job, NULL) || !(run->lacked_input || run->undelivered))
        return;

    g_autofree char *news =
        run->lacked_input
            ? g_strconcat("File stage in failed, see below.\nJob will be retried later, please "
                          "investigate and correct problem.\n\n",
                          run->trouble, NULL)
            : g_strconcat("An error has occurred processing your job, see below.\n",
                          run->undelivered, NULL);
    post(system, job, news);
}
