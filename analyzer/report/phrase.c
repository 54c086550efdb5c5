#include "analyzer/report/phrase.h"

#include "analyzer/model/fields.h"

#include <string.h>

enum { LONGEST_PATH = 160, LISTED_PROGRAMS = 3 };

/* A function of the path. Constructs have no names of their own, so the function around one is named too. */
static struct phrase phrase_code(const json_t *site, size_t up)
{
    struct phrase code = phrase_function(site_function(site, up));
    size_t around = up;
    while (strncmp(site_function(site, around), "omp ", strlen("omp ")) == 0)
        around++;
    if (around > up && *site_function(site, around))
        phrase_append(&code, " in %s", phrase_function(site_function(site, around)).text);
    return code;
}

struct phrase phrase_site(const json_t *site)
{
    const char *function = site_function(site, 0);
    struct phrase result = phrase_function(*function ? function : "unknown code");
    if (*site_function(site, 1))
        phrase_append(&result, " in %s", phrase_code(site, 1).text);
    if (*field_text(site, "source"))
        phrase_append(&result, " (%s)", field_text(site, "source"));
    return result;
}

static const char *first_given(const char *text, const char *fallback)
{
    return *text ? text : fallback;
}

static struct phrase phrase_between(const json_t *activity)
{
    const char *from = first_given(field_text(activity, "source"), field_text(activity, "after"));
    const char *to = first_given(field_text(activity, "source_end"), field_text(activity, "before"));
    struct phrase result = phrase("computation");
    if (*site_function(activity, 0) && strcmp(site_function(activity, 0), "(computation)") != 0)
        phrase_append(&result, " in %s", phrase_code(activity, 0).text);
    if (*from && strcmp(from, to) == 0 && *field_text(activity, "after"))
        phrase_append(&result, " between %s and the next %s%s%s", field_text(activity, "after"),
                      field_text(activity, "before"), *field_text(activity, "source") ? " at " : "",
                      field_text(activity, "source"));
    else if (*from && *to)
        phrase_append(&result, " between %s and %s", from, to);
    else if (*from || *to)
        phrase_append(&result, " %s %s%s", *from ? "after" : "before", from, to);
    return result;
}

struct phrase phrase_activity(const json_t *activity)
{
    if (field_is(activity, "kind", "between"))
        return phrase_between(activity);
    if (field_is(activity, "kind", "flush"))
        return phrase("Tarry's own writing of the trace");
    if (field_is(activity, "kind", "region"))
        return phrase("computation in %s%s", phrase_code(activity, 0).text,
                      *field_text(activity, "source") ? phrase(" (%s)", field_text(activity, "source")).text
                                                      : "");
    return phrase_site(activity);
}

struct phrase phrase_path(const json_t *site)
{
    struct phrase result = phrase_function(site_function(site, 0));
    for (size_t up = 1; up < json_array_size(field(site, "path")); up++) {
        if (strlen(result.text) > LONGEST_PATH)
            return phrase("... > %s", result.text);
        result = phrase("%s > %s", phrase_function(site_function(site, up)).text, result.text);
    }
    return result;
}

struct phrase phrase_programs(const json_t *result)
{
    const json_t *names = field(field(result, "executables"), "names");
    if (json_array_size(names) > LISTED_PROGRAMS)
        return phrase_count((double)json_array_size(names), "program");
    struct phrase programs = {""};
    EACH_ITEM (name, names)
        if (*value_text(name))
            phrase_append(&programs, "%s%s", *programs.text ? " + " : "", basename(value_text(name)));
    return programs;
}
