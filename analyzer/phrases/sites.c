#include "analyzer/phrases/phrases.h"

#include "analyzer/model/queries.h"
#include "analyzer/model/roles.h"

#include <string.h>

enum { LONGEST_PATH = 160, LISTED_PROGRAMS = 3 };

/* A function of the path. Constructs have no names of their own, so the function around one is named too. */
static struct phrase phrase_code(const struct saved_site *site, size_t up)
{
    struct phrase code = phrase_function(site_function(site, up));
    size_t around = up;
    while (site_role(site, around) != PATH_FUNCTION)
        around++;
    if (around > up && *site_function(site, around))
        phrase_append(&code, " in %s", phrase_function(site_function(site, around)).text);
    return code;
}

struct phrase phrase_site(const struct saved_site *site)
{
    const char *function = site_function(site, 0);
    struct phrase result = phrase_function(*function ? function : "unknown code");
    if (*site_function(site, 1))
        phrase_append(&result, " in %s", phrase_code(site, 1).text);
    if (*site->source)
        phrase_append(&result, " (%s)", site->source);
    return result;
}

static const char *first_given(const char *text, const char *fallback)
{
    return *text ? text : fallback;
}

/* As when a loop starts its next round. */
static bool goes_back(const char *from, const char *to)
{
    const size_t length = source_file_length(from);
    return length == source_file_length(to) && strncmp(from, to, length) == 0 &&
           line_number_of(to) < line_number_of(from);
}

static struct phrase phrase_between(const struct saved_site *activity)
{
    const char *from = first_given(activity->source, activity->after);
    const char *to = first_given(activity->source_end, activity->before);
    const bool has_ends = *activity->source && *activity->source_end && *activity->after && *activity->before;
    const struct phrase place =
        *site_function(activity, 0) && strcmp(site_function(activity, 0), "(computation)") != 0
            ? phrase(" in %s", phrase_code(activity, 0).text)
            : phrase("%s", "");
    /* The function may have returned and been called again, so only the calls are known to be in it. */
    if (has_ends && goes_back(from, to))
        return phrase("computation from %s (%s) to the next %s (%s)%s", activity->after, from,
                      activity->before, to, place.text);
    struct phrase result = phrase("computation%s", place.text);
    if (*from && strcmp(from, to) == 0 && *activity->after)
        phrase_append(&result, " between %s and the next %s%s%s", activity->after, activity->before,
                      *activity->source ? " at " : "", activity->source);
    else if (has_ends)
        phrase_append(&result, " from %s (%s) to %s (%s)", activity->after, from, activity->before, to);
    else if (*from && *to)
        phrase_append(&result, " between %s and %s", from, to);
    else if (*from || *to)
        phrase_append(&result, " %s %s%s", *from ? "after" : "before", from, to);
    return result;
}

struct phrase phrase_device_work(const struct saved_site *work)
{
    if (text_is(work->kind, "stream_idle"))
        return phrase("delay before device work");
    return phrase("%s%s", text_is(work->kind, "kernel") ? "kernel " : "",
                  phrase_function(site_function(work, 0)).text);
}

/* A compiler's stubs for a launch have reserved names, or that of the kernel. */
struct phrase phrase_launch_place(const struct saved_site *work)
{
    if (*work->source)
        return phrase(" at %s", work->source);
    size_t up = 1;
    while (*site_function(work, up) == '_' ||
           (up < work->path.count && text_is(site_function(work, up), site_function(work, 0))))
        up++;
    return *site_function(work, up) ? phrase(" in %s", phrase_code(work, up).text) : phrase("%s", "");
}

struct phrase phrase_activity(const struct saved_site *activity)
{
    if (site_is_on_stream(activity)) {
        const struct phrase place = phrase_launch_place(activity);
        return phrase("%s%s%s", phrase_device_work(activity).text, *place.text ? " launched" : "",
                      place.text);
    }
    if (text_is(activity->kind, "between"))
        return phrase_between(activity);
    if (text_is(activity->kind, "flush"))
        return phrase("Tarry's own writing of the trace");
    if (text_is(activity->kind, "region"))
        return phrase("computation in %s%s", phrase_code(activity, 0).text,
                      *activity->source ? phrase(" (%s)", activity->source).text : "");
    return phrase_site(activity);
}

struct phrase phrase_path(const struct saved_site *site)
{
    struct phrase result = phrase_function(site_function(site, 0));
    for (size_t up = 1; up < site->path.count; up++) {
        if (strlen(result.text) > LONGEST_PATH)
            return phrase("... > %s", result.text);
        result = phrase("%s > %s", phrase_function(site_function(site, up)).text, result.text);
    }
    return result;
}

struct phrase phrase_rma_window(const char *name, const struct saved_site *site)
{
    const struct phrase origin = site_is_unrecorded(site) ? phrase("an unrecorded call") : phrase_site(site);
    return *name ? phrase("\"%s\", from %s", name, origin.text) : phrase("from %s", origin.text);
}

struct phrase phrase_main_cause(const struct saved_main_cause *cause)
{
    const char *reason = text_is(cause->reason, "io")          ? "file I/O in "
                         : text_is(cause->reason, "blocked")   ? "blocked time in "
                         : text_is(cause->reason, "kernel")    ? "kernel time in "
                         : text_is(cause->reason, "preempted") ? "a lost core in "
                                                               : "";
    if (!*cause->function)
        return text_is(cause->reason, "preempted")
                   ? phrase("a lost core")
                   : phrase("%s%s", reason, phrase_activity(&cause->site).text);
    return phrase("%s%s%s", reason, phrase_function(cause->function).text,
                  *cause->source ? phrase(" (%s)", cause->source).text : "");
}

struct phrase phrase_programs(const struct saved_result *result)
{
    const struct saved_texts *names = &result->executables.names;
    if (names->count > LISTED_PROGRAMS)
        return phrase_count((double)names->count, "program");
    struct phrase programs = {""};
    EACH (name, names)
        if (**name)
            phrase_append(&programs, "%s%s", *programs.text ? " + " : "", basename(*name));
    return programs;
}
