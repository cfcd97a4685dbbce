/* The order of the queue: queue priorities, fair share, and a soft limit for each user. Each is
 * fitted with no replay, so that it calls right as many of the log's contests as it can. */
#include "calibrate/contests.h"

#include <math.h>

/* A term must call so many more of the contests right. */
#define LEAST_MENDED 0.03
/* Where jobs had room for more of their waiting, it was not the order that held them. */
#define MOST_WITH_ROOM 0.8
#define STEPS 12
/* A term that the log shows no bound for is given so many times the weight that it needs. */
#define STRICT 4
#define MOST_WEIGHT 1e6
/* Weights are sorted as whole numbers of these parts. */
#define WEIGHT_PARTS 1000

/* A term for each ranked queue, and then one for each kind of fair share. */
#define TERMS (RANKED_QUEUES + SHARER_KINDS * HALF_LIVES)

/* A priority in minutes of waiting. At most one kind of fair share has a weight. */
struct formula {
    int32_t queues[RANKED_QUEUES];
    int32_t queue_count;
    double weights[TERMS];
};

struct inquiry {
    const struct evidence *evidence;
    struct contests contests;
    double at_stake; /* the seconds of error that another order could remove */
};

/* By how much the term favours the job that started. */
static double term_lead(const struct formula *formula, const struct contest *contest, int32_t term)
{
    const struct contender *started = &contest->sides[STARTED];
    const struct contender *passed = &contest->sides[PASSED];

    if (term < RANKED_QUEUES)
        return term < formula->queue_count ? (started->job->queue == formula->queues[term]) -
                                                 (passed->job->queue == formula->queues[term])
                                           : 0;

    const int32_t kind = (term - RANKED_QUEUES) / HALF_LIVES;
    const int32_t memory = (term - RANKED_QUEUES) % HALF_LIVES;

    return passed->shares[kind][memory] - started->shares[kind][memory];
}

static double lead_of(const struct formula *formula, const struct contest *contest)
{
    double lead =
        (double)(contest->sides[PASSED].job->eligible - contest->sides[STARTED].job->eligible) /
        (double)MINUTE;

    for (int32_t term = 0; term < TERMS; term++)
        if (formula->weights[term] != 0)
            lead += formula->weights[term] * term_lead(formula, contest, term);
    return lead;
}

static int32_t count_right(const struct inquiry *inquiry, enum half half,
                           const struct formula *formula)
{
    int32_t right = 0;

    for (int32_t i = 0; i < inquiry->contests.halves[half].count; i++)
        right += lead_of(formula, &inquiry->contests.halves[half].items[i]) >= 0;
    return right;
}

static double least_mended(const struct inquiry *inquiry, enum half half)
{
    return MAX(LEAST_JOBS, LEAST_MENDED * inquiry->contests.halves[half].count);
}

/* Where the sum of the steps so far is highest: the first such step, or NONE before them all. */
static int32_t highest_step(moment_list *steps)
{
    int32_t best = NONE;
    double most = 0;
    double sum = 0;

    moments_sort(steps);
    for (int32_t i = 0; i < steps->count; i++) {
        sum += steps->items[i].value;
        if (sum > most &&
            (i + 1 == steps->count || steps->items[i + 1].time > steps->items[i].time)) {
            most = sum;
            best = i;
        }
    }
    return best;
}

static double two_digits(double number)
{
    const double unit = number == 0 ? 1 : pow(10, floor(log10(fabs(number))) - 1);

    return round(number / unit) * unit;
}

/* The formula with the best weight for that term. Each contest changes sides at one weight. */
static struct formula tune(const struct inquiry *inquiry, enum half half, struct formula formula,
                           int32_t term)
{
    moment_list steps = { 0 };

    for (int32_t other = RANKED_QUEUES; other < TERMS && term >= RANKED_QUEUES; other++)
        formula.weights[other] = 0;
    formula.weights[term] = 0;
    for (int32_t i = 0; i < inquiry->contests.halves[half].count; i++) {
        const struct contest *contest = &inquiry->contests.halves[half].items[i];
        const double slope = term_lead(&formula, contest, term);
        const double turn = slope == 0 ? INFINITY : -lead_of(&formula, contest) / slope;

        if (fabs(turn) < MOST_WEIGHT && (term < RANKED_QUEUES || turn > 0))
            LIST_APPEND(steps,
                        ((struct moment){ llround(turn * WEIGHT_PARTS), slope > 0 ? 1 : -1 }));
    }

    const int32_t best = highest_step(&steps);

    if (steps.count > 0 && (best != NONE || term < RANKED_QUEUES)) {
        const double low = (double)steps.items[MAX(best, 0)].time;
        const double high = (double)steps.items[MIN(best + 1, steps.count - 1)].time;
        const double beyond =
            (STRICT - 1) * fabs(low) * ((best + 1 == steps.count) - (best == NONE));
        const double weight = two_digits(((low + high) / 2 + beyond) / WEIGHT_PARTS);

        formula.weights[term] = term < RANKED_QUEUES ? round(weight) : weight;
    }
    LIST_FREE(steps);
    return formula;
}

static int32_t share_term(const struct formula *formula)
{
    for (int32_t term = RANKED_QUEUES; term < TERMS; term++)
        if (formula->weights[term] > 0)
            return term;
    return NONE;
}

/* Takes the best step again and again. A new term must earn its place, and an old one need not. */
static struct formula fit_formula(const struct inquiry *inquiry, enum half half,
                                  struct formula formula, int32_t terms)
{
    for (int32_t step = 0; step < STEPS; step++) {
        const int32_t right = count_right(inquiry, half, &formula);
        struct formula best = formula;
        int32_t most = 0;

        for (int32_t term = 0; term < terms && right < inquiry->contests.halves[half].count;
             term++) {
            const bool old =
                term < RANKED_QUEUES ? formula.weights[term] != 0 : share_term(&formula) != NONE;
            const struct formula tuned = tune(inquiry, half, formula, term);
            const int32_t mended = count_right(inquiry, half, &tuned) - right;

            if (mended > most && (old || mended >= least_mended(inquiry, half))) {
                most = mended;
                best = tuned;
            }
        }
        if (most == 0)
            break;
        formula = best;
    }
    return formula;
}

static struct queue_order order_of(const struct inquiry *inquiry, const struct formula *formula)
{
    const int32_t share = share_term(formula);
    struct queue_order order = { 0 };

    for (int32_t term = 0; term < formula->queue_count; term++) {
        const int64_t lead = llround(formula->weights[term]);
        int32_t at = order.queue_count;

        if (lead == 0)
            continue;
        for (order.queue_count++; at > 0 && order.leads[at - 1] < lead; at--) {
            order.queues[at] = order.queues[at - 1];
            order.leads[at] = order.leads[at - 1];
        }
        order.queues[at] =
            names_text(inquiry->evidence->replay->workload->names, formula->queues[term]);
        order.leads[at] = lead;
    }
    if (share != NONE) {
        order.share_weight = formula->weights[share];
        order.sharers = (share - RANKED_QUEUES) / HALF_LIVES;
        order.sharer_count = inquiry->contests.sharer_counts[order.sharers];
        order.half_life = half_life_at((share - RANKED_QUEUES) % HALF_LIVES);
    }
    return order;
}

/* mended counts the contests of the half that the rule was not fitted to. */
static void propose_if_mended(const struct inquiry *inquiry, enum half half, struct rule rule,
                              int32_t mended, rule_list *rules)
{
    const enum half other = other_half(half);

    if (mended < least_mended(inquiry, other))
        return;
    rule.unseen = evidence_other_half(inquiry->evidence, half);
    rule.gain = inquiry->at_stake * mended / inquiry->contests.halves[other].count;
    if (rule.gain >= inquiry->evidence->least_gain)
        LIST_APPEND(*rules, rule);
}

static void propose_priority(const struct inquiry *inquiry, enum half half, rule_list *rules)
{
    const struct site_policy *policy = inquiry->evidence->grid->rules.policy;
    const bool has_share = policy && policy->fair_share.metric != USAGE_NONE;
    struct formula plain = { 0 };

    plain.queue_count = evidence_busiest_queues(inquiry->evidence, plain.queues);

    const struct formula formula =
        fit_formula(inquiry, half, plain, has_share ? RANKED_QUEUES : TERMS);

    propose_if_mended(inquiry, half,
                      (struct rule){ .kind = RULE_ORDER, .order = order_of(inquiry, &formula) },
                      count_right(inquiry, other_half(half), &formula) -
                          count_right(inquiry, other_half(half), &plain),
                      rules);
}

/* A limit from the lower of the two users' amounts to below the higher decides the contest. */
static moment_list list_limit_steps(const struct inquiry *inquiry, enum half half, bool by_cores)
{
    moment_list steps = { 0 };

    for (int32_t i = 0; i < inquiry->contests.halves[half].count; i++) {
        const struct contest *contest = &inquiry->contests.halves[half].items[i];
        const struct contender *sides = contest->sides;
        const int64_t started = by_cores ? sides[STARTED].cores : sides[STARTED].jobs;
        const int64_t passed = by_cores ? sides[PASSED].cores : sides[PASSED].jobs;
        const int32_t mended = (started < passed) - (lead_of(&(struct formula){ 0 }, contest) >= 0);

        if (mended == 0 || started == passed || sides[STARTED].job->user == sides[PASSED].job->user)
            continue;
        LIST_APPEND(steps, ((struct moment){ MIN(started, passed), mended }));
        LIST_APPEND(steps, ((struct moment){ MAX(started, passed), -mended }));
    }
    return steps;
}

static void propose_soft_limit(const struct inquiry *inquiry, enum half half, bool by_cores,
                               rule_list *rules)
{
    moment_list steps = list_limit_steps(inquiry, half, by_cores);
    moment_list unseen = list_limit_steps(inquiry, other_half(half), by_cores);
    const int32_t best = highest_step(&steps);
    const int64_t most = best == NONE ? 0 : steps.items[best].time;
    const struct rule rule = { .kind = RULE_SOFT_LIMIT,
                               .limit = { .scope = LIMIT_USER,
                                          .jobs = by_cores ? UNLIMITED : most,
                                          .cores = by_cores ? most : UNLIMITED } };
    double mended = 0;

    for (int32_t i = 0; i < unseen.count; i++)
        mended += unseen.items[i].time <= most ? unseen.items[i].value : 0;
    propose_if_mended(inquiry, half, rule, (int32_t)mended, rules);
    LIST_FREE(steps);
    LIST_FREE(unseen);
}

void propose_order(const struct evidence *evidence, rule_list *rules)
{
    const struct site_policy *policy = evidence->grid->rules.policy;
    struct inquiry inquiry = { .evidence = evidence };
    double waited = 0;
    double roomy = 0;

    if ((policy && policy->priority.stated) ||
        !g_str_equal(engine_options_get(evidence->replay->options, "order").text, "fifo"))
        return;
    for (int32_t i = 0; i < evidence->jobs.count; i++) {
        const struct observation *job = &evidence->jobs.items[i];

        waited += recorded_wait(job);
        roomy += job->scored ? job->roomy : 0;
        /* An order only hands waits from one job to another. */
        if (job->simulated > job->start)
            inquiry.at_stake += 2 * gain_if_started(job, job->start);
    }
    if (inquiry.at_stake < evidence->least_gain || roomy > MOST_WITH_ROOM * waited)
        return;
    inquiry.contests = contests_find(evidence);
    for (enum half half = 0; half < HALVES; half++) {
        propose_priority(&inquiry, half, rules);
        if (!evidence_states_user_limit(evidence, MOST_CORES))
            propose_soft_limit(&inquiry, half, true, rules);
        if (!evidence_states_user_limit(evidence, MOST_JOBS))
            propose_soft_limit(&inquiry, half, false, rules);
    }
    contests_clear(&inquiry.contests);
}
