#include "analyzer/model/json_writer.h"

#include "analyzer/support/escape.h"

#include <math.h>
#include <stdbool.h>

void put_json_string(FILE *out, const char *text)
{
    putc_unlocked('"', out);
    while (*text) {
        uint32_t code;
        const size_t length = utf8_decode(text, &code);
        if (code == INVALID_CODE)
            fputs(REPLACEMENT_CHARACTER, out);
        else if (code == '"' || code == '\\')
            fprintf(out, "\\%c", *text);
        else if (code < ' ' || code == '<' || (code >= 0x7f && code < 0xa0))
            fprintf(out, "\\u%04x", code);
        else
            fwrite_unlocked(text, 1, length, out);
        text += length;
    }
    putc_unlocked('"', out);
}

/* Writes digits / 10^decimals. */
static void put_decimal(FILE *out, long long digits, int decimals)
{
    char text[32];
    char *const end = text + sizeof text;
    char *at = end;
    unsigned long long rest = digits < 0 ? -(unsigned long long)digits : (unsigned long long)digits;
    for (; decimals && rest % 10 == 0; decimals--)
        rest /= 10;
    do {
        *--at = (char)('0' + rest % 10);
        rest /= 10;
        if (--decimals == 0)
            *--at = '.';
    } while (rest || decimals >= 0);
    if (digits < 0)
        *--at = '-';
    fwrite_unlocked(at, 1, (size_t)(end - at), out);
}

static void put_real(FILE *out, double value)
{
    const double size = fabs(value);
    if (size < 1e15 && size == floor(size))
        put_decimal(out, (long long)value, 0);
    else if (size >= 1e-6 && size < 1e3)
        put_decimal(out, llround(value * 1e12), 12);
    else
        fprintf(out, "%.15g", value);
}

void put_json_number(FILE *out, double number)
{
    if (!isfinite(number))
        fputs("null", out);
    else if (number == floor(number) && fabs(number) < 0x1p63)
        put_decimal(out, (long long)number, 0);
    else
        put_real(out, number);
}

static void put_value(FILE *out, const json_t *value, bool top);

static void put_object(FILE *out, const json_t *object, bool top)
{
    const char *key;
    json_t *member;
    const char *separator = "";
    putc_unlocked('{', out);
    json_object_foreach ((json_t *)object, key, member) {
        fputs(separator, out);
        separator = top ? ",\n" : ",";
        put_json_string(out, key);
        putc_unlocked(':', out);
        put_value(out, member, false);
    }
    putc_unlocked('}', out);
}

static void put_value(FILE *out, const json_t *value, bool top)
{
    if (json_is_real(value)) {
        put_real(out, json_real_value(value));
    } else if (json_is_integer(value)) {
        put_decimal(out, json_integer_value(value), 0);
    } else if (json_is_string(value)) {
        put_json_string(out, json_string_value(value));
    } else if (json_is_object(value)) {
        put_object(out, value, top);
    } else if (json_is_array(value)) {
        const size_t count = json_array_size(value);
        putc_unlocked('[', out);
        for (size_t i = 0; i < count; i++) {
            if (i)
                putc_unlocked(',', out);
            put_value(out, json_array_get(value, i), false);
        }
        putc_unlocked(']', out);
    } else {
        fputs(json_is_true(value) ? "true" : json_is_false(value) ? "false" : "null", out);
    }
}

void put_json(FILE *out, const json_t *value)
{
    put_value(out, value, true);
    putc_unlocked('\n', out);
}
