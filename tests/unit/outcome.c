#include "tests/unit/outcome.h"

#include "analyzer/model/json_writer.h"
#include "analyzer/support/allocate.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

json_t *report;
const char *messages;

static bool text_is(const json_t *value, const char *text)
{
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

static json_t *list_entry(json_t *list, const char *step)
{
    if (!step[strspn(step, "0123456789")])
        return json_array_get(list, strtoul(step, NULL, 10));
    size_t index;
    json_t *entry;
    json_array_foreach (list, index, entry) {
        const json_t *path = json_object_get(entry, "path");
        if (text_is(json_object_get(entry, "id"), step) || text_is(json_object_get(entry, "kind"), step) ||
            text_is(json_object_get(entry, "source"), step))
            return entry;
        if (!text_is(json_object_get(entry, "kind"), "between") &&
            text_is(json_array_get(path, json_array_size(path) - 1), step))
            return entry;
    }
    return NULL;
}

json_t *field(const char *path)
{
    char steps[256], *rest = steps;
    snprintf(steps, sizeof steps, "%s", path);
    json_t *value = report;
    for (const char *step; value && (step = strsep(&rest, "/"));)
        value = json_is_array(value) ? list_entry(value, step) : json_object_get(value, step);
    return value;
}

double number(const char *path)
{
    return json_is_number(field(path)) ? json_number_value(field(path)) : NAN;
}

const char *compact(const char *path)
{
    static char text[1500]; /* Check's messages are short */
    char *whole = json_dumps(field(path), JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    snprintf(text, sizeof text, "%s", whole ? whole : "(absent)");
    free(whole);
    for (char *quote = text; (quote = strchr(quote, '"'));)
        *quote = '\'';
    return text;
}

bool warns_of(const char *words)
{
    size_t index;
    json_t *warning;
    json_array_foreach (field("warnings"), index, warning)
        if (strstr(json_string_value(json_object_get(warning, "text")), words))
            return true;
    return false;
}

static double seconds_of(const json_t *entry)
{
    return json_is_object(entry) ? json_number_value(json_object_get(entry, "seconds"))
                                 : json_number_value(entry);
}

static double sum_of(const json_t *list)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        ck_assert_double_ge(seconds_of(json_array_get(list, i)), 0);
        sum += seconds_of(json_array_get(list, i));
    }
    return sum;
}

static void require_sum(const char *what, double sum, double total)
{
    ck_assert_msg(fabs(sum - total) <= 1e-6 * (1 + total), "%s add up to %.9f, not %.9f", what, sum, total);
}

static void require_sorted(const json_t *list)
{
    for (size_t i = 1; i < json_array_size(list); i++)
        ck_assert_double_ge(seconds_of(json_array_get(list, i - 1)), seconds_of(json_array_get(list, i)));
}

static const char *id_of(const json_t *entry)
{
    return json_string_value(json_object_get(entry, "id"));
}

static bool is_completion(const json_t *pattern)
{
    return strstr(id_of(pattern), "_completion") || strcmp(id_of(pattern), "device_idle") == 0;
}

static void require_periods_to_add_up(const char *key)
{
    double sum = 0;
    size_t index;
    json_t *period;
    json_array_foreach (field("course/periods"), index, period)
        sum += json_number_value(json_object_get(json_object_get(period, "seconds"), key));
    if (field("course"))
        require_sum("the periods", sum, json_number_value(json_object_get(field("seconds"), key)));
}

static void require_consistent_report(void)
{
    size_t index;
    json_t *entry;
    double waiting = 0;
    json_array_foreach (field("patterns"), index, entry) {
        ck_assert_double_eq((double)json_array_size(json_object_get(entry, "by_rank")), number("ranks"));
        require_sum("a pattern's ranks", sum_of(json_object_get(entry, "by_rank")), seconds_of(entry));
        require_sum("a pattern's sites", sum_of(json_object_get(entry, "sites")), seconds_of(entry));
        require_sorted(json_object_get(entry, "sites"));
        if (json_is_null(json_object_get(entry, "parent")) && !is_completion(entry))
            waiting += seconds_of(entry);
    }
    require_sorted(field("patterns"));
    require_sum("the patterns", waiting, number("seconds/waiting"));
    if (field("causes"))
        require_sum("the causes", sum_of(field("causes")), waiting);
    require_sorted(field("causes"));
    require_periods_to_add_up("total");
    require_periods_to_add_up("mpi");
    require_periods_to_add_up("waiting");
    json_array_foreach (field("warnings"), index, entry)
        ck_assert_msg(list_entry(field("warnings"), id_of(entry)) == entry, "two warnings %s", id_of(entry));
}

static void require_file_to_be_the_tree(const struct saved_result *result)
{
    struct text_buffer printed, of_tree;
    text_buffer_open(&printed);
    text_buffer_open(&of_tree);
    result_write(printed.stream, result);
    put_json(of_tree.stream, report);
    char *texts[] = {text_buffer_close(&printed), text_buffer_close(&of_tree)};
    ck_assert_msg(strcmp(texts[0], texts[1]) == 0, "report.json differs from the result's tree");
    free(texts[0]);
    free(texts[1]);
}

bool try_analysis(struct analysis_options options)
{
    trace_end();
    json_decref(report);
    report = NULL;
    options.trace = options.trace ? options.trace : "trace/traces.otf2";
    capture_stderr();
    struct saved_result *result;
    const bool succeeded = analyze_trace(&options, &result);
    report = result ? result_tree(result) : NULL;
    if (result)
        require_file_to_be_the_tree(result);
    result_free(result);
    messages = captured_stderr();
    ck_assert_msg(!strstr(messages, "[OTF2]"), "libotf2 spoke: %.1000s", messages);
    if (succeeded)
        require_consistent_report();
    return succeeded;
}

void analyze_whole(struct analysis_options options)
{
    const bool succeeded = try_analysis(options);
    ck_assert_msg(succeeded, "no report: %s", messages);
    ck_assert_msg(json_is_true(field("complete")), "incomplete: %s", compact("warnings"));
    EXPECT_NUMBER("counts/unmatched_messages", 0);
}

void analyze_damaged(void)
{
    const bool succeeded = try_analysis((struct analysis_options){0});
    ck_assert_msg(succeeded, "no report: %s", messages);
    ck_assert_msg(json_is_false(field("complete")), "called complete, with warnings %s", compact("warnings"));
    ck_assert_ptr_nonnull(field("warnings/0"));
}

void analyze_refused(void)
{
    const bool succeeded = try_analysis((struct analysis_options){0});
    ck_assert_msg(!succeeded, "a report, with warnings %s", compact("warnings"));
    const char *line_end = strchr(messages, '\n');
    ck_assert_msg(line_end && !line_end[1], "not one line: '%s'", messages);
}

void expect_by_rank(const char *path, const double *milliseconds)
{
    const json_t *list = field(path);
    for (size_t rank = 0; rank < MAX_TEST_RANKS; rank++)
        ck_assert_msg(fabs(json_number_value(json_array_get(list, rank)) * 1000 - milliseconds[rank]) < 1e-3,
                      "%s is %s, but rank %zu should have %g ms", path, compact(path), rank,
                      milliseconds[rank]);
}

static void expect_pattern(const char *id, const double *milliseconds)
{
    char path[128];
    snprintf(path, sizeof path, "patterns/%s/by_rank", id);
    expect_by_rank(path, milliseconds);
}

void expect_waits(const struct expected_wait *expected)
{
    if (!report)
        ANALYZE();
    for (const struct expected_wait *wait = expected; wait->pattern; wait++)
        expect_pattern(wait->pattern, wait->by_rank);
    size_t index;
    json_t *found;
    json_array_foreach (field("patterns"), index, found) {
        const struct expected_wait *wait = expected;
        while (wait->pattern && strcmp(wait->pattern, id_of(found)) != 0)
            wait++;
        if (!wait->pattern && !is_completion(found))
            expect_pattern(id_of(found), wait->by_rank);
    }
}
