/* pbs_rstat - shows advance reservations. */
#include "cmd/common/printable.h"
#include "cmd/reservations/requests.h"
#include "lib/script/job_values.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DATE_SIZE 64
#define DAY_SECONDS 86400

static const char help[] = "usage: pbs_rstat [-B | -f | -S] [RESERVATION[@SERVER]...]\n"
                           "Shows reservations: a row for each, by default and with -S.\n"
                           "  -B  only their ids\n"
                           "  -f  all their attributes; -F is the same\n";

struct pbs_rstat {
    struct command command;
    int format;
    bool headed;
};

static const char *value_of(const struct batch_object *object, const char *name)
{
    const char *value = attributes_value(&object->attributes, name, NULL);

    return value ? value : "";
}

static time_t time_of(const struct batch_object *object, const char *name)
{
    return strtoll(value_of(object, name), NULL, 10);
}

/* The nearer it is, the less is said. */
static const char *short_date(time_t time, time_t now, char text[DATE_SIZE])
{
    struct tm then, today;

    localtime_r(&time, &then);
    localtime_r(&now, &today);
    if (then.tm_year == today.tm_year && then.tm_yday == today.tm_yday)
        strftime(text, DATE_SIZE, "Today %H:%M", &then);
    else if (time > now && time - now < 6L * DAY_SECONDS)
        strftime(text, DATE_SIZE, "%a %H:%M", &then);
    else if (then.tm_year == today.tm_year)
        strftime(text, DATE_SIZE, "%a %b %d %H:%M", &then);
    else
        strftime(text, DATE_SIZE, "%a %b %d %Y %H:%M", &then);
    return text;
}

static void print_row(struct pbs_rstat *rstat, const struct batch_object *object, time_t now)
{
    const char *state = value_of(object, RESV_STATE);
    char *users = printable(value_of(object, RESV_USERS));
    char start[DATE_SIZE], end[DATE_SIZE];

    if (!rstat->headed)
        fputs(
            "Resv ID    Queue    User     State             Start / Duration / End              \n"
            "---------------------------------------------------------------------\n",
            stdout);
    rstat->headed = true;
    printf("%-10.10s %-8.8s %-8.8s %-5.5s %17.17s / %s / %-17.17s\n", object->name,
           value_of(object, "queue"), users,
           strcmp(state, RESV_RUNNING) == 0    ? "RN"
           : strcmp(state, RESV_DEGRADED) == 0 ? "DG"
                                               : "CO",
           short_date(time_of(object, RESV_START), now, start), value_of(object, RESV_DURATION),
           short_date(time_of(object, RESV_END), now, end));
    free(users);
}

static void print_attributes(const struct batch_object *object)
{
    for (size_t i = 0; i < object->attributes.count; i++) {
        const struct attribute *item = &object->attributes.items[i];
        const char *value = item->value;
        char date[DATE_SIZE];

        if (word_listed(RESV_START " " RESV_END " ctime mtime", item->name)) {
            const time_t time = time_of(object, item->name);

            strftime(date, sizeof date, "%a %b %d %H:%M:%S %Y",
                     localtime_r(&time, &(struct tm){ 0 }));
            value = date;
        }
        fputs(item->name, stdout);
        if (item->resource && *item->resource)
            print_text(".", item->resource, "");
        print_text(" = ", value, "\n");
    }
    putchar('\n');
}

static void show(struct pbs_rstat *rstat, const char *id)
{
    struct attribute_list given = { 0 };
    struct batch_reply reply;
    const bool answered =
        reservation_ask(&rstat->command, NULL, CONTROL_RESERVATIONS, id, &given, &reply);

    attributes_clear(&given);
    if (!answered)
        return;
    for (size_t i = 1; i < reply.objects.count; i++) {
        const struct batch_object *object = &reply.objects.items[i];

        if (rstat->format == 'S')
            print_row(rstat, object, time_of(&reply.objects.items[0], RESV_NOW));
        else
            print_text("Resv ID: ", object->name, "\n");
        if (rstat->format == 'f' || rstat->format == 'F')
            print_attributes(object);
    }
    batch_reply_clear(&reply);
}

int main(int argc, char *argv[])
{
    struct pbs_rstat rstat = {
        .command = { .name = "pbs_rstat",
                     .options = ":BFSf",
                     .usage = "usage: pbs_rstat [-B] [-f|-F] [-S] [reservation_identifier...]\n",
                     .help = help },
        .format = 'S',
    };

    for (int option; (option = command_next_option(&rstat.command, argc, argv)) != -1;)
        rstat.format = option;
    if (optind == argc)
        show(&rstat, NULL);
    for (int i = optind; i < argc; i++)
        show(&rstat, argv[i]);
    return command_finish(&rstat.command);
}
