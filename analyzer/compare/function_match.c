#include "analyzer/compare/function_match.h"

#include "analyzer/compare/site_match.h"
#include "analyzer/model/queries.h"
#include "common/variables.h"

#include <math.h>

/* The chance that noise passes for a change in any function of a comparison stays below this. */
#define FALSE_ALARMS 0.05
/* A list this long may have been cut, at the functions with the least total time. */
enum { LONG_LIST = 1000 };

double all_thread_seconds(const struct saved_result *run)
{
    return fmax(fmax(recorded_wall(run) * reported_ranks(run), run->seconds.thread_total),
                all_sampled_seconds(run) + run->seconds.mpi);
}

/* The length of "pw.x" in "pw.x+0x17f400"; 0 for a function with a name. */
static size_t unnamed_module_length(const char *name)
{
    const char *plus = strrchr(name, '+');
    if (!plus || strncmp(plus, "+0x", 3) != 0 || !plus[3] || plus[3 + strspn(plus + 3, "0123456789abcdef")])
        return 0;
    return (size_t)(plus - name);
}

/* An offset means other code in another build, and results do not say which build ran. So all unnamed
 * functions of a module count as one. */
static function_gaps pair_functions(struct pool *pool, const struct saved_result *const runs[2])
{
    function_gaps pairs = {0};
    struct string_table names = {0};
    for (size_t side = 0; side < 2; side++)
        EACH (function, &runs[side]->functions) {
            const int module = (int)unnamed_module_length(function->name);
            const struct phrase unnamed = phrase("(unnamed code in %.*s)", module, function->name);
            const size_t number = key_number(&names, module ? unnamed.text : function->name);
            while (number >= pairs.count)
                TABLE_PUSH(&pairs, (struct function_gap){.name = module ? pool_text(pool, unnamed.text)
                                                                        : function->name,
                                                         .source = ""});
            struct function_gap *pair = &pairs.at[number];
            if (!module && *function->source && !(pair->seconds[side] > 0))
                pair->source = function->source;
            pair->seconds[side] += function->self_seconds;
        }
    string_table_free(&names);
    return pairs;
}

/* Each sample falls into the function or not, so their number is binomial. One more sample per rank may be
 * gained or lost at the ends. */
static double variance_of(double seconds, double all_seconds, double period, double ranks)
{
    return period * seconds * fmax(1 - share_of(seconds, all_seconds), 0) + ranks * period * period;
}

static double sample_period(const struct saved_result *run)
{
    return 1 / (run->sampling.rate >= 1 ? run->sampling.rate : DEFAULT_SAMPLE_RATE);
}

/* The most time that a function can have without being in the list. */
static double most_unlisted(const struct saved_function_list *functions)
{
    double least = functions->count < LONG_LIST ? 0 : INFINITY;
    EACH (function, functions)
        least = fmin(least, function->seconds);
    return least;
}

function_gaps find_function_gaps(struct pool *pool, const struct saved_result *const runs[2],
                                 const double weights[2])
{
    function_gaps pairs = pair_functions(pool, runs);
    /* The more functions are compared, the further the luckiest one strays. */
    const double deviations = sqrt(2 * log((double)pairs.count / FALSE_ALARMS));
    const double all_seconds[2] = {all_thread_seconds(runs[0]), all_thread_seconds(runs[1])};
    const double ranks[2] = {reported_ranks(runs[0]), reported_ranks(runs[1])};
    const double unlisted[2] = {most_unlisted(&runs[0]->functions), most_unlisted(&runs[1]->functions)};
    size_t kept = 0;
    TABLE_EACH (pair, &pairs) {
        double variance = 0;
        for (size_t side = 0; side < 2; side++) {
            pair->gap += weights[side] * pair->seconds[side];
            pair->noise += pair->seconds[side] > 0 ? 0 : fabs(weights[side]) * unlisted[side];
            variance +=
                weights[side] * weights[side] *
                variance_of(pair->seconds[side], all_seconds[side], sample_period(runs[side]), ranks[side]);
        }
        pair->noise += deviations * sqrt(variance);
        if (fabs(pair->gap) > pair->noise)
            pairs.at[kept++] = *pair;
    }
    pairs.count = kept;
    return pairs;
}
