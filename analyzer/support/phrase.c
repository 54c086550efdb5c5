#include "analyzer/support/phrase.h"

#include "analyzer/support/escape.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

enum { SHORT_NAME = 48, LONGEST_NAME = 96, LISTED_RANGES = 4 };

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

static void close_range(struct rank_ranges *ranges)
{
    if (!ranges->count || ranges->ranges > LISTED_RANGES)
        return;
    phrase_append(&ranges->closed, "%s%zu", ranges->listed ? ", " : "", ranges->first);
    if (ranges->last > ranges->first)
        phrase_append(&ranges->closed, "-%zu", ranges->last);
    ranges->listed = ranges->count;
}

void rank_ranges_add(struct rank_ranges *ranges, size_t rank)
{
    if (!ranges->count || rank != ranges->last + 1) {
        close_range(ranges);
        ranges->first = rank;
        ranges->ranges++;
    }
    ranges->last = rank;
    ranges->count++;
}

struct phrase phrase_ranges(const struct rank_ranges *ranges)
{
    struct rank_ranges all = *ranges;
    close_range(&all);
    struct phrase result = phrase("rank%s %s", all.count == 1 ? "" : "s", all.closed.text);
    if (all.listed < all.count)
        phrase_append(&result, " and %s more", phrase_number((double)(all.count - all.listed)).text);
    return all.count ? result : phrase("no rank");
}
