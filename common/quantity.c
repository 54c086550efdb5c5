#include "common/quantity.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* Not strtod: the traced program may have set a locale with a decimal comma. NULL without a digit. */
static const char *read_decimal(const char *text, double *value)
{
    double digits = 0;
    double divisor = 1;
    bool any = false;
    for (text = skip_blanks(text); isdigit((unsigned char)*text); text++, any = true)
        digits = digits * 10 + (*text - '0');
    if (*text == '.')
        for (text++; isdigit((unsigned char)*text); text++, any = true) {
            digits = digits * 10 + (*text - '0');
            divisor *= 10;
        }
    *value = digits / divisor;
    return any && isfinite(*value) ? skip_blanks(text) : NULL;
}

bool parse_size(const char *text, uint64_t *bytes)
{
    static const char units[] = "kmgt";
    double value;
    text = read_decimal(text, &value);
    if (!text)
        return false;
    const char *unit = *text ? strchr(units, tolower((unsigned char)*text)) : NULL;
    if (unit) {
        value = ldexp(value, 10 * (int)(unit - units + 1));
        text += strncasecmp(text + 1, "ib", 2) == 0 ? 2 : 1;
    }
    text += *text == 'b' || *text == 'B';
    if (*skip_blanks(text) || value < 1 || value >= 0x1p63)
        return false;
    *bytes = (uint64_t)value;
    return true;
}

static const char *read_seconds(const char *text, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ns", 1e-9}, {"us", 1e-6}, {"\u00b5s", 1e-6}, {"\u03bcs", 1e-6},
                 {"ms", 1e-3}, {"s", 1},     {"m", 60},         {"h", 3600}};
    text = read_decimal(text, seconds);
    for (size_t i = 0; text && i < sizeof units / sizeof *units; i++)
        if (strncmp(text, units[i].name, strlen(units[i].name)) == 0) {
            *seconds *= units[i].seconds;
            return skip_blanks(text + strlen(units[i].name));
        }
    return text;
}

bool parse_seconds(const char *text, double *seconds)
{
    text = read_seconds(text, seconds);
    return text && !*text;
}

bool parse_window(const char *text, double *start, double *length)
{
    text = read_seconds(text, start);
    if (!text || *text != ':')
        return false;
    *length = INFINITY;
    return !*skip_blanks(text + 1) || (parse_seconds(text + 1, length) && *length > 0);
}

static const char *read_rank(const char *text, uint32_t *rank)
{
    double value;
    text = read_decimal(text, &value);
    if (!text || value > UINT32_MAX || value != floor(value))
        return NULL;
    *rank = (uint32_t)value;
    return text;
}

bool next_rank_range(const char **list, uint32_t *first, uint32_t *last)
{
    const char *text = read_rank(*list, first);
    if (!text)
        return false;
    *last = *first;
    if (*text == '-')
        text = read_rank(text + 1, last);
    if (!text || *last < *first || (*text && (*text != ',' || !text[1])))
        return false;
    *list = text + (*text == ',');
    return true;
}
