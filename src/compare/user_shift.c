#include "compare/user_shift.h"

#include "text/json_values.h"
#include "text/wording.h"

#include <math.h>

/* A smaller change of a user's mean wait, in seconds, is not worth a sentence. */
#define LEAST_SHIFT 60

struct waited {
    double seconds, jobs;
};

static struct waited waited_by(const struct variant_standing *standing, int32_t seeds,
                               const char *user)
{
    struct waited sum = { 0 };

    for (int32_t seed = 0; seed < seeds; seed++) {
        const json_t *users = standing->cells[seed].users;
        const double jobs = number_at(users, user, "simulated", "jobs", NULL);

        if (jobs > 0) {
            sum.jobs += jobs;
            sum.seconds += jobs * number_at(users, user, "simulated", "mean", NULL);
        }
    }
    return sum;
}

static double mean_of(struct waited waited)
{
    return waited.seconds / waited.jobs;
}

static struct waited others(struct waited all, struct waited one)
{
    return (struct waited){ fmax(all.seconds - one.seconds, 0), all.jobs - one.jobs };
}

char *user_shift_describe(const struct variant_standing *from, const struct variant_standing *to,
                          int32_t seeds)
{
    struct waited all[2] = { 0 };
    struct waited most[2] = { 0 };
    const char *chief = NULL;
    double shifted = 0;
    const char *user;
    json_t *unused;

    json_object_foreach(from->cells->users, user, unused)
    {
        const struct waited own[] = { waited_by(from, seeds, user), waited_by(to, seeds, user) };
        const double shift = fabs(own[1].seconds - own[0].seconds);

        shifted += shift;
        for (size_t i = 0; i < G_N_ELEMENTS(own); i++) {
            all[i].seconds += own[i].seconds;
            all[i].jobs += own[i].jobs;
        }
        if (*user && own[0].jobs > 0 && own[1].jobs > 0 &&
            shift > fabs(most[1].seconds - most[0].seconds)) {
            chief = user;
            most[0] = own[0];
            most[1] = own[1];
        }
    }

    const struct waited rest[] = { others(all[0], most[0]), others(all[1], most[1]) };

    /* If waiting only moves from one user to the others, that user has half of all the change. */
    if (!chief || rest[0].jobs <= 0 || rest[1].jobs <= 0 ||
        fabs(most[1].seconds - most[0].seconds) < shifted / 4 ||
        fabs(mean_of(most[1]) - mean_of(most[0])) < LEAST_SHIFT)
        return NULL;
    return g_strdup_printf(
        "From %s to %s, the mean wait of user %s goes from %s to %s, and that of "
        "the other users' jobs from %s to %s.",
        from->variant->label, to->variant->label, chief, duration_of(mean_of(most[0])).text,
        duration_of(mean_of(most[1])).text, duration_of(mean_of(rest[0])).text,
        duration_of(mean_of(rest[1])).text);
}
