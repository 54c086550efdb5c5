/* The sampled profile: flat, and from each function up through its callers. */
#include "analyzer/report/sections.h"
#include "common/string_table.h"

#include <math.h>

enum { CALLER_LEVELS = 4, CALLERS_PER_LEVEL = 3 };
/* A caller below this share of the first function's time gets no row. */
#define LISTED_CALLER 0.05
#define NEARLY_ALL 0.999
#define WELL_SAMPLED 0.9

struct phrase phrase_code_at(const char *function, const char *source)
{
    return *source ? phrase("%s (%s)", phrase_function(function).text, source) : phrase_function(function);
}

void section_functions(const struct view *view)
{
    const struct saved_function_list *functions = &view->result->functions;
    const bool has_causes = !result_is_profile(view->result);
    const double sampled = all_sampled_seconds(view->result);
    if (!functions->count)
        return;
    document_heading(view->document, "Functions: %s outside MPI, estimated from samples of all threads",
                     phrase_seconds(sampled).text);
    const double computing = view->result->seconds.total - view->result->seconds.mpi;
    if (sampled < WELL_SAMPLED * computing)
        document_line(view->document, TONE_FAINT,
                      "Another %s outside MPI has no stack, such as time without a core.",
                      phrase_seconds(computing - sampled).text);
    document_table(view->document, has_causes
                                       ? "self\tshare\ttotal\tcaused waiting\tfunction (its hottest line)"
                                       : "self\tshare\ttotal\tfunction (its hottest line)");
    EACH (function, functions) {
        const double share = share_of(function->self_seconds, sampled);
        if (function_index == view->top || (view->brief && function_index && share < NOTABLE_SHARE))
            break;
        const struct phrase caused = phrase(
            "%s\t", function->has_caused_seconds ? phrase_seconds(function->caused_seconds).text : "-");
        document_row(view->document, "%s\t%s\t%s\t%s%s", phrase_seconds(function->self_seconds).text,
                     phrase_percent(share).text, phrase_seconds(function->seconds).text,
                     has_causes ? caused.text : "", phrase_code_at(function->name, function->source).text);
    }
}

struct climb {
    const struct view *view;
    struct string_table names;
    TABLE(const struct saved_function *) by_name; /* NULL where several functions have the name */
    const struct saved_function *chain[CALLER_LEVELS];
    bool any_apportioned;
};

static void index_functions(struct climb *climb)
{
    EACH (function, &climb->view->result->functions) {
        const uint32_t number = string_table_add(&climb->names, function->name);
        require_memory(number != ID_NONE);
        if (number < climb->by_name.count)
            climb->by_name.at[number] = NULL;
        else
            TABLE_PUSH(&climb->by_name, function);
    }
}

static const struct saved_function *function_named(const struct climb *climb, const char *name)
{
    const uint32_t number = string_table_find_bytes(&climb->names, name, strlen(name));
    return number < climb->by_name.count ? climb->by_name.at[number] : NULL;
}

static bool is_on_chain(const struct climb *climb, size_t level, const char *name)
{
    for (size_t i = 0; i <= level; i++)
        if (text_is(climb->chain[i]->name, name))
            return true;
    return false;
}

/* `seconds` of the first function's time came through the one at `level`. A result has pairs of caller and
 * callee, not stacks, so the next step is measured only if that is all of this function's time, or if one
 * caller has all of it. */
static void put_callers(struct climb *climb, size_t level, double seconds, bool measured)
{
    const struct saved_function *function = climb->chain[level];
    struct phrase marks = {""};
    for (size_t i = 0; i <= level; i++)
        phrase_append(&marks, CALLER_MARK);
    size_t shown = 0;
    EACH (caller, &function->callers) {
        const double through = seconds * fmin(share_of(caller->seconds, function->seconds), 1);
        if (is_on_chain(climb, level, caller->name) || through < LISTED_CALLER * climb->chain[0]->seconds)
            continue;
        if (shown++ == CALLERS_PER_LEVEL)
            break;
        const bool is_measured = measured && fmax(seconds, caller->seconds) >= NEARLY_ALL * function->seconds;
        climb->any_apportioned |= !is_measured;
        document_row(climb->view->document, "\t%s%s\t%s%s", is_measured ? "" : "~",
                     phrase_seconds(through).text, marks.text,
                     phrase_code_at(caller->name, caller->source).text);
        const struct saved_function *next = function_named(climb, caller->name);
        if (next && level + 1 < CALLER_LEVELS) {
            climb->chain[level + 1] = next;
            put_callers(climb, level + 1, through, is_measured);
        }
    }
}

void section_callers(const struct view *view)
{
    const struct saved_function_list *functions = &view->result->functions;
    if (!functions->count)
        return;
    struct climb climb = {.view = view};
    index_functions(&climb);
    document_heading(view->document, "Bottom-up: who called the functions with the most time of their own");
    document_table(view->document, "self\ttotal\tfunction, and its callers (the line of the call)");
    EACH (function, functions) {
        if (function_index == view->top || (function_index && !(function->self_seconds > 0)))
            break;
        document_row(view->document, "%s\t%s\t%s", phrase_seconds(function->self_seconds).text,
                     phrase_seconds(function->seconds).text, phrase_function(function->name).text);
        climb.chain[0] = function;
        put_callers(&climb, 0, function->seconds, true);
    }
    if (climb.any_apportioned)
        document_line(
            view->document, TONE_FAINT,
            "~ is not measured: the time is split among these callers as their callee's whole time is.");
    string_table_free(&climb.names);
    TABLE_FREE(&climb.by_name);
}
