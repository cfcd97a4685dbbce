#include "mom/machine.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* In kb. text may be NULL. */
static int64_t memory_figure(const char *text, const char *name)
{
    const char *line = text ? strstr(text, name) : NULL;

    return line ? g_ascii_strtoll(line + strlen(name), NULL, 10) : 0;
}

mom_load machine_load(void)
{
    g_autofree char *text = NULL;
    double load = 0;

    g_file_get_contents("/proc/meminfo", &text, NULL, NULL);
    getloadavg(&load, 1);

    const int64_t physical = memory_figure(text, "MemTotal:");
    return (mom_load){ .cores = g_get_num_processors(),
                       .hundredths = (u_int)(load * 100 + 0.5),
                       .physical_kb = (uint64_t)physical,
                       .total_kb = (uint64_t)(physical + memory_figure(text, "SwapTotal:")),
                       .available_kb = (uint64_t)(memory_figure(text, "MemAvailable:") +
                                                  memory_figure(text, "SwapFree:")) };
}

char *machine_account(void)
{
    const struct passwd *account = getpwuid(geteuid());

    return account ? g_strdup(account->pw_name) : g_strdup_printf("%u", geteuid());
}
