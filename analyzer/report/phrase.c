#include "analyzer/report/phrase.h"

#include "analyzer/report/escape.h"
#include "analyzer/report/fields.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

enum { SHORT_NAME = 48, LONGEST_NAME = 96, LONGEST_PATH = 160, LISTED_PROGRAMS = 3 };

struct phrase phrase(const char *format, ...)
{
    struct phrase result;
    va_list values;
    va_start(values, format);
    vsnprintf(result.text, sizeof result.text, format, values);
    va_end(values);
    return result;
}

void phrase_append(struct phrase *phrase, const char *format, ...)
{
    const size_t length = strlen(phrase->text);
    va_list values;
    va_start(values, format);
    vsnprintf(phrase->text + length, sizeof phrase->text - length, format, values);
    va_end(values);
}

struct phrase phrase_number(double count)
{
    if (!(fabs(count) < 1e15))
        return phrase("%.3g", count);
    const struct phrase digits = phrase("%.0f", fabs(count));
    struct phrase grouped = phrase("%s", count <= -1 ? "-" : "");
    const size_t length = strlen(digits.text);
    for (size_t i = 0; i < length; i++)
        phrase_append(&grouped, "%s%c", i && (length - i) % 3 == 0 ? "," : "", digits.text[i]);
    return grouped;
}

static struct phrase three_digits(double value, const char *unit)
{
    const double size = fabs(value);
    if (size < 99.95)
        return phrase("%.*f %s", size < 9.995 ? 2 : 1, value, unit);
    return phrase("%s %s", phrase_number(value).text, unit);
}

struct phrase phrase_seconds(double seconds)
{
    const double size = fabs(seconds);
    if (size < 0.5e-9)
        return phrase("0 s");
    if (size < 0.9995e-6)
        return phrase("%.0f ns", seconds * 1e9);
    if (size < 0.9995e-3)
        return three_digits(seconds * 1e6, "us");
    return size < 0.9995 ? three_digits(seconds * 1e3, "ms") : three_digits(seconds, "s");
}

struct phrase phrase_percent(double share)
{
    const double size = fabs(share);
    if (share > 1e-9 && share < 0.0005)
        return phrase("<0.1%%");
    if (size < 0.0005)
        return phrase("0%%");
    return size < 0.0995 ? phrase("%.1f%%", share * 100) : phrase("%s%%", phrase_number(share * 100).text);
}

struct phrase phrase_bytes(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1024;
    return unit ? three_digits(bytes, units[unit]) : phrase("%s B", phrase_number(bytes).text);
}

struct phrase phrase_count(double count, const char *noun)
{
    return phrase("%s %s%s", phrase_number(count).text, noun, count == 1 ? "" : "s");
}

struct phrase phrase_seconds_change(double seconds)
{
    return phrase("%s%s", seconds >= 0.5e-9 ? "+" : "", phrase_seconds(seconds).text);
}

struct phrase phrase_percent_change(double share)
{
    return fabs(share) < 0.0005 ? phrase("0%%")
                                : phrase("%s%s", share > 0 ? "+" : "", phrase_percent(share).text);
}

struct phrase phrase_function(const char *name)
{
    if (strlen(name) <= SHORT_NAME)
        return phrase("%s", name);
    struct phrase result = {""};
    size_t length = 0;
    size_t depth = 0;
    for (; *name && length < LONGEST_NAME; name++) {
        const bool was_outside = depth == 0;
        depth += *name == '<' || *name == '(';
        depth -= depth && (*name == '>' || *name == ')');
        if (was_outside || depth == 0)
            result.text[length++] = *name;
    }
    /* Finish the last character. */
    for (size_t extra = 0; extra < 3 && (*name & 0xc0) == 0x80; extra++)
        result.text[length++] = *name++;
    if (*name)
        phrase_append(&result, "...");
    return result;
}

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
        if (*text_of(name))
            phrase_append(&programs, "%s%s", *programs.text ? " + " : "", basename(text_of(name)));
    return programs;
}

struct phrase phrase_shell_word(const char *word)
{
    struct phrase result = {""};
    FILE *out = fmemopen(result.text, sizeof result.text - 1, "w");
    if (out) {
        put_shell_word(out, word);
        fclose(out);
    }
    return result;
}
