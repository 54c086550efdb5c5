#include "analyzer/pipeline/code_names.h"

#include "analyzer/model/queries.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/ranking.h"
#include "analyzer/support/suggest.h"

#include <strings.h>

#define SCOPE_SEPARATORS ":. "

enum { LISTED_NAMES = 4 };

/* Without template arguments, parameters, a compiler's suffix, and what linkers add. */
static struct phrase plain_name(const char *name)
{
    struct phrase plain = {""};
    size_t length = 0, depth = 0;
    name += strncmp(name, "__GI_", strlen("__GI_")) == 0 ? strlen("__GI_") : 0;
    for (name += strspn(name, "_"); *name && length + 1 < sizeof plain.text; name++) {
        if (!depth && length && (*name == '[' || (*name == '(' && plain.text[length - 1] != ':')))
            break;
        depth += *name == '<' || *name == '(';
        if (!depth)
            plain.text[length++] = *name;
        depth -= depth && (*name == '>' || *name == ')');
    }
    while (length && strchr("_ ", plain.text[length - 1]))
        plain.text[--length] = '\0';
    return plain;
}

/* Whether `whole` is `end`, or that after one of the separators. */
static bool ends_in(const char *whole, const char *end, const char *separators)
{
    const size_t skipped = strlen(whole) - strlen(end);
    return *end && strlen(whole) >= strlen(end) && strcasecmp(whole + skipped, end) == 0 &&
           (!skipped || strchr(separators, whole[skipped - 1]));
}

static const char *without_folders(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* Its items are texts. Frees it. */
static struct phrase list_first(ranking *order)
{
    struct string_table listed = {0};
    struct phrase list = {""};
    ranking_sort(order);
    TABLE_EACH (each, order) {
        const size_t count = listed.strings.count;
        if (count < LISTED_NAMES && string_table_add(&listed, each->item) == count)
            phrase_append(&list, "%s%s", count ? ", " : "", phrase_function(each->item).text);
    }
    string_table_free(&listed);
    TABLE_FREE(order);
    return list;
}

/* With as much of its namespaces as fits best. */
static size_t distance_to_name(const char *typed, const char *name)
{
    const struct phrase plain = plain_name(name);
    size_t distance = typing_distance(typed, plain.text);
    for (const char *at = plain.text; (at = strpbrk(at, SCOPE_SEPARATORS));)
        distance = min_u64(distance, typing_distance(typed, ++at));
    return distance;
}

static bool refuse_name(const struct trace *trace, const bool *is_name, const char *typed)
{
    ranking nearest = {0};
    for (uint32_t string = 0; string < trace->definitions.strings.strings.count; string++)
        if (is_name[string])
            ranking_add(&nearest, text_of(&trace->definitions, string),
                        -(double)distance_to_name(typed, text_of(&trace->definitions, string)));
    return fail_later("the trace has no function or region '%s'%s; the nearest are: %s", typed,
                      trace->samples.rate
                          ? ""
                          : ", and without samples it knows only those that call MPI or are instrumented",
                      list_first(&nearest).text);
}

/* From the strictest: the very name, the plain name, and the end of that. */
enum likeness { SAME, SAME_WHEN_PLAIN, SAME_END, LIKENESSES };

static bool is_like(const char *name, const char *typed, enum likeness likeness)
{
    return likeness == SAME ? text_is(name, typed)
                            : ends_in(plain_name(name).text, plain_name(typed).text,
                                      likeness == SAME_END ? SCOPE_SEPARATORS : "");
}

bool find_named_code(struct target *target, const struct trace *trace, const bool *is_name, const char *typed,
                     bool with_calls)
{
    const size_t strings = trace->definitions.strings.strings.count;
    bool *is_named = allocate(strings, sizeof *is_named), is_ambiguous = false;
    ranking found = {0};
    for (enum likeness likeness = SAME; likeness < LIKENESSES && !found.count; likeness++)
        for (uint32_t string = 0; string < strings; string++) {
            const char *name = text_of(&trace->definitions, string);
            is_named[string] = is_name[string] && is_like(name, typed, likeness);
            if (!is_named[string])
                continue;
            ranking_add(&found, name, 0);
            is_ambiguous |= !is_like(name, found.at[0].item, SAME_WHEN_PLAIN) && likeness == SAME_END;
        }
    target_add_named(target, trace, is_named, with_calls);
    free(is_named);
    if (is_ambiguous)
        return fail_later("'%s' could be any of: %s", typed, list_first(&found).text);
    const bool is_found = found.count;
    TABLE_FREE(&found);
    return is_found || refuse_name(trace, is_name, typed);
}

static const char *function_of(const struct trace *trace, const struct activity *activity)
{
    return text_of(&trace->definitions, trace->activities.paths.at[activity->path].name);
}

bool find_call_site(struct target *target, const struct trace *trace, const char *typed,
                    const char **function)
{
    struct pool pool = {0};
    ranking nearest = {0};
    const char *site = typed + (strncmp(typed, "./", 2) == 0 ? 2 : 0);
    *function = NULL;
    for (uint32_t id = FIXED_ACTIVITIES; id < trace->activities.all.count; id++) {
        const struct activity *call = &trace->activities.all.at[id];
        if (!can_be_dropped(call) || !call->source.line)
            continue;
        const struct phrase source =
            phrase("%s:%u", text_of(&trace->definitions, call->source.file), call->source.line);
        const char *name = function_of(trace, call), *short_source = without_folders(source.text);
        if (ends_in(source.text, site, "/") || ends_in(site, source.text, "/")) {
            target_add_activity(target, trace, id, 1);
            *function = name;
        }
        const bool synchronizes = text_is(name, "MPI_Barrier") || text_is(name, "MPI_Win_fence");
        ranking_add(&nearest, pool_text(&pool, phrase("%s (%s)", short_source, name).text),
                    (synchronizes ? 1000 : 0) - (double)typing_distance(without_folders(site), short_source));
    }
    const struct phrase list = list_first(&nearest);
    pool_free(&pool);
    if (!*list.text)
        return fail_later("the trace has no lines for its calls, so '%s' cannot be found; compile with -g, "
                          "or use --remove MPI_Barrier",
                          typed);
    return *function ||
           fail_later("the trace has no MPI call at '%s'; the nearest are: %s", typed, list.text);
}
