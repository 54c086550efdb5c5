#include "analyzer/guidelines/guidelines.h"

#include "analyzer/commands/guidelines.h"
#include "analyzer/commands/trace_input.h"
#include "analyzer/commands/views.h"
#include "analyzer/guidelines/view.h"
#include "analyzer/model/files.h"
#include "analyzer/phrases/phrases.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/output.h"
#include "analyzer/support/parallel.h"
#include "common/quantity.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* False after a usage error was said. */
typedef bool word_reader(const char *word, struct guideline_options *options);

static bool refuse(const char *text)
{
    usage_error(&guidelines_command, "%s", text);
    return false;
}

static bool read_collective(const char *word, struct guideline_options *options)
{
    const struct operation *operation = operation_find(word);
    if (operation) {
        options->left_out[operation - operations] = false;
        return true;
    }
    struct phrase text = phrase("no guideline covers '%.60s'; --collectives takes", word);
    for (size_t i = 0; i < OPERATION_COUNT; i++)
        phrase_append(&text, "%s %s", i ? "," : "", operations[i].native.name + strlen("MPI_"));
    return refuse(text.text);
}

static bool read_size(const char *word, struct guideline_options *options)
{
    uint64_t bytes;
    if (!parse_size(word, &bytes) || bytes > INT_MAX)
        return refuse(phrase("--sizes takes sizes under 2G, such as 8,1000,64K, not '%s'", word).text);
    size_t at = 0;
    while (at < options->size_count && options->sizes[at] < bytes)
        at++;
    if (at < options->size_count && options->sizes[at] == bytes)
        return true;
    if (options->size_count == MAX_SIZES)
        return refuse(phrase("--sizes takes at most %d sizes", MAX_SIZES).text);
    memmove(&options->sizes[at + 1], &options->sizes[at], (options->size_count++ - at) * sizeof bytes);
    options->sizes[at] = bytes;
    return true;
}

static bool read_list(const char *list, word_reader *read_word, struct guideline_options *options)
{
    if (!list)
        return true;
    char *const copy = format_text("%s", list);
    bool good = true;
    for (char *rest = copy; good && rest;)
        good = read_word(strsep(&rest, ","), options);
    free(copy);
    return good;
}

static bool read_options(const struct arguments *arguments, struct guideline_options *options)
{
    *options = (struct guideline_options){.from_trace = argument_flag(arguments, "from"),
                                          .self_check = argument_flag(arguments, "self-check"),
                                          .budget = 20,
                                          .memory = 1 << 30};
    const char *budget = argument_text(arguments, "budget");
    if (budget && !(parse_seconds(budget, &options->budget) && options->budget > 0))
        return refuse(phrase("--budget takes a time such as 60 or 5m, not '%s'", budget).text);
    if (!argument_size(arguments, "memory", &options->memory))
        return false;
    if (options->from_trace && argument_flag(arguments, "sizes"))
        return refuse("--from takes the sizes from the trace, so --sizes cannot go with it");
    double percent = 10;
    if (!argument_number(arguments, "effect", &percent))
        return false;
    options->effect = percent / 100;
    for (size_t i = 0; i < OPERATION_COUNT; i++)
        options->left_out[i] = argument_flag(arguments, "collectives");
    return read_list(argument_text(arguments, "collectives"), read_collective, options) &&
           read_list(argument_text(arguments, "sizes"), read_size, options);
}

/* Collective. A bad -o is refused now, and not after the measurement. */
static bool can_write(const char *path)
{
    if (path && is_root_process() && strcmp(path, "-") != 0) {
        char *copy = format_text("%s", path);
        if (is_folder(path))
            fail_later("cannot write %s: it is a folder", path);
        else if (access(path, W_OK) != 0 && access(dirname(copy), W_OK | X_OK) != 0)
            fail_later("cannot write %s: %s", path, strerror(errno));
        free(copy);
    }
    return none_failed();
}

/* Collective. The root gets the report of a trace, or a saved one. */
static bool load_report(const char *trace, struct saved_result **report)
{
    const char *extension = strrchr(trace, '.');
    if (extension && strcmp(extension, ".json") == 0)
        *report = is_root_process() ? result_load(trace) : NULL;
    else
        analyze_trace(&(struct analysis_options){.trace = trace}, report);
    return all_reduce_one(REDUCE_MAX, *report != NULL);
}

int run_guidelines(const struct arguments *arguments)
{
    struct guideline_options options;
    size_t top = 10;
    if (!read_options(arguments, &options) || !argument_count(arguments, "top", &top))
        return STATUS_USAGE;
    if (process_count() < 2)
        return refuse_single_rank();
    struct saved_result *report = NULL;
    if (!can_write(argument_text(arguments, "output")) ||
        (options.from_trace && !load_report(argument_text(arguments, "from"), &report)))
        return STATUS_FAILED;
    options.report = report;
    struct pool pool = {0};
    struct saved_guidelines result;
    const bool written =
        check_guidelines(&options, &pool, &result) &&
        (!is_root_process() || write_view(arguments, &shape_guidelines, &result, guidelines_write, top));
    pool_free(&pool);
    result_free(report);
    return written ? STATUS_OK : STATUS_FAILED;
}
