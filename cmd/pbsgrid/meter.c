#include "cmd/pbsgrid/meter.h"

#include "lib/base/units.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define PROGRESS_DELAY (SECOND / 2)
#define PROGRESS_INTERVAL (SECOND / 5)
#define CLEAR_LINE "\r\033[K"

static void show_progress(const char *what, int64_t done, int64_t total, void *context)
{
    struct meter *meter = context;
    const int64_t now = g_get_monotonic_time();

    if (now < meter->next_update)
        return;
    *meter = (struct meter){ now + PROGRESS_INTERVAL, true };
    if (total > 0) {
        fprintf(stderr, CLEAR_LINE "Replaying: %" PRId64 " of %" PRId64 " %s (%d%%)", done, total,
                what, (int)(100 * done / total));
    } else {
        g_autofree char *name = g_path_get_basename(what);
        g_autofree char *plain = g_strescape(name, NULL);

        fprintf(stderr, CLEAR_LINE "Reading %.40s: line %" PRId64, plain, done);
    }
}

struct progress meter_start(struct meter *meter)
{
    *meter = (struct meter){ .next_update = g_get_monotonic_time() + PROGRESS_DELAY };
    return (struct progress){ isatty(STDERR_FILENO) ? show_progress : NULL, meter };
}

void meter_erase(struct meter *meter)
{
    if (meter->shown)
        fputs(CLEAR_LINE, stderr);
    meter->shown = false;
}
