#include "analyzer/support/escape.h"

#include <stdbool.h>
#include <string.h>

size_t utf8_decode(const char *text, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0] < 0x80 ? bytes[0] : INVALID_CODE;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf7)
        return 1;
    const size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 1;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    if (value < smallest[length] || value >= INVALID_CODE || (value >= 0xd800 && value <= 0xdfff))
        return 1;
    *code = value;
    return length;
}

static bool is_harmless(uint32_t code)
{
    const bool control = code < ' ' || (code >= 0x7f && code < 0xa0);
    const bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    const bool outside_xml = code == 0xfffe || code == 0xffff || code == INVALID_CODE;
    return !control && !reorders && !outside_xml;
}

/* Each character of `special` is written as the string at the same index of `replacements`. */
static void put_replacing(FILE *out, const char *text, const char *special, const char *const *replacements)
{
    while (*text) {
        uint32_t code;
        const size_t length = utf8_decode(text, &code);
        const char *found = strchr(special, *text);
        if (found)
            fputs(replacements[found - special], out);
        else if (is_harmless(code))
            fwrite(text, 1, length, out);
        else
            fputs(REPLACEMENT_CHARACTER, out);
        text += length;
    }
}

void put_plain(FILE *out, const char *text)
{
    put_replacing(out, text, "\t", (const char *const[]){" "});
}

void put_markup(FILE *out, const char *text)
{
    put_replacing(out, text, "<>&\"'", (const char *const[]){"&lt;", "&gt;", "&amp;", "&quot;", "&apos;"});
}

void put_csv(FILE *out, const char *text)
{
    const char first = text[strspn(text, " ")];
    /* Some spreadsheets split at semicolons. */
    const char *quote = strpbrk(text, ",;\"") ? "\"" : "";
    fprintf(out, "%s%s", quote, first && strchr("=+-@", first) ? "'" : "");
    put_replacing(out, text, "\"", (const char *const[]){"\"\""});
    fputs(quote, out);
}

void put_shell_word(FILE *out, const char *word)
{
    static const char bare[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    const char *quote = *word && !word[strspn(word, bare)] ? "" : "'";
    fputs(quote, out);
    put_replacing(out, word, "'", (const char *const[]){"'\\''"});
    fputs(quote, out);
}
