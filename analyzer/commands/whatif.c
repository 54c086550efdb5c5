#include "analyzer/pipeline/whatif.h"

#include "analyzer/commands/commands.h"
#include "analyzer/commands/trace_input.h"
#include "analyzer/commands/views.h"
#include "analyzer/report/whatif_view.h"
#include "analyzer/support/parallel.h"
#include "common/quantity.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_FACTOR 1e9

typedef TABLE(struct question) question_table;

static char *trimmed(struct pool *pool, const char *text, size_t length)
{
    for (; length && isspace((unsigned char)*text); length--)
        text++;
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return memcpy(pool_allocate(pool, length + 1, 1), text, length);
}

/* "2", "0.5" or "2x" */
static bool parse_factor(const char *text, double *factor)
{
    char *end;
    *factor = strtod(text, &end);
    end += *end == 'x' || *end == 'X';
    return *factor >= 1 / LARGEST_FACTOR && *factor <= LARGEST_FACTOR && !end[strspn(end, " \t")];
}

static bool parse_question(struct pool *pool, const char *value, struct question *question)
{
    const char *equals = strrchr(value, '=');
    question->name = trimmed(
        pool, value, question->kind == ASK_SPEED_UP && equals ? (size_t)(equals - value) : strlen(value));
    if (question->kind == ASK_LATENCY)
        return parse_seconds(question->name + (*question->name == '+'), &question->amount);
    if (question->kind == ASK_BANDWIDTH)
        return parse_factor(value, &question->amount);
    return *question->name &&
           (question->kind != ASK_SPEED_UP || (equals && parse_factor(equals + 1, &question->amount)));
}

static bool read_questions(const struct arguments *arguments, struct pool *pool, question_table *questions)
{
    static const struct {
        enum question_kind kind;
        const char *option, *takes;
    } kinds[] = {{ASK_BALANCE, "balance", "the name of a function or region"},
                 {ASK_REMOVE, "remove", "the name of a function or region"},
                 {ASK_SPEED_UP, "speed-up", "a name and a factor above 0, such as forces=2"},
                 {ASK_DROP_CALL, "drop-call", "a call site, such as solve.c:42"},
                 {ASK_LATENCY, "latency", "a time to add, such as +20us or +1.5ms"},
                 {ASK_BANDWIDTH, "bandwidth", "a factor above 0, such as 0.5 or 2"}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        const char *values[MAX_REPEATS];
        uint32_t count = 0;
        if (!argument_list(arguments, kinds[i].option, values, &count))
            return false;
        for (const char **value = values; value < values + count; value++) {
            TABLE_PUSH(questions, (struct question){.kind = kinds[i].kind});
            if (!parse_question(pool, *value, TABLE_LAST(questions))) {
                usage_error(arguments->command, "--%s takes %s, not '%s'", kinds[i].option, kinds[i].takes,
                            *value);
                return false;
            }
        }
    }
    if (argument_flag(arguments, "no-preemption"))
        TABLE_PUSH(questions, (struct question){.kind = ASK_NO_PREEMPTION});
    return true;
}

static int answer_and_write(const struct arguments *arguments, const struct analysis_options *options,
                            const question_table *questions)
{
    struct pool pool = {0};
    struct saved_whatif answer;
    const bool is_done =
        answer_questions(options, questions->at, questions->count, &pool, &answer) &&
        (!is_root_process() || write_view(arguments, &shape_whatif, &answer, whatif_write, 0));
    pool_free(&pool);
    return is_done ? STATUS_OK : STATUS_FAILED;
}

static int run_whatif(const struct arguments *arguments)
{
    struct analysis_options options;
    struct pool pool = {0};
    question_table questions = {0};
    const bool is_usable =
        read_replay_options(arguments, &options) && read_questions(arguments, &pool, &questions);
    const int status = is_usable ? answer_and_write(arguments, &options, &questions) : STATUS_USAGE;
    TABLE_FREE(&questions);
    pool_free(&pool);
    return status;
}

const struct command whatif_command = {
    .name = "whatif",
    .summary = "predict the run time after changes to the code or the machine",
    .operands = "TRACE",
    .description = "Replay a trace with the given changes, together and each alone, and print the run time "
                   "with its likely range. Each change may be repeated.\n"
                   "NAME is a function or a region, with all that it calls. With no change, this shows how "
                   "closely the replay follows the run.",
    .examples =
        "tarry whatif run1 --balance chemistry --remove checkpoint\ntarry whatif run1 --speed-up forces=2 "
        "--drop-call solve.c:42\ntarry whatif run1 --latency +20us --bandwidth 0.5 --format json",
    .min_operands = 1,
    .max_operands = 1,
    .parallel = true,
    .options =
        {
            {"balance", 0, "NAME", "share its work evenly among the ranks"},
            {"remove", 0, "NAME", "leave it out, with its MPI calls"},
            {"speed-up", 0, "NAME=FACTOR", "make it FACTOR times as fast"},
            {"drop-call", 0, "SITE", "leave out the barrier or fence at FILE:LINE"},
            {"latency", 0, "+TIME", "make each message take longer, such as +20us"},
            {"bandwidth", 0, "FACTOR", "move large messages FACTOR times as fast"},
            {"no-preemption", 0, NULL, "give every thread its core all the time"},
            VIEW_OPTIONS,
            ALL_RANKS_REPLAY_OPTIONS("predict"),
        },
    .run = run_whatif,
};
