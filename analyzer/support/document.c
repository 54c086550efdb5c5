#include "analyzer/support/document.h"

#include "analyzer/support/escape.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    DEFAULT_WIDTH = 100,
    MIN_WIDTH = 60,
    MAX_WIDTH = 120,
    ITEM_INDENT = 4,
    LABEL_WIDTH = 9,
    FIGURE_WIDTH = 8
};
enum { LONGEST_TEXT = 4096 };

static const char *const tone_codes[] = {"", "\033[1m", "\033[2m", "\033[1;31m", "\033[1;34m"};
static const char *const tone_classes[] = {"plain", "strong", "faint", "alert", "strong"};

/* Declares `text`, and fills it from the arguments that follow `format`. */
#define FORMAT_INTO(text, format)                  \
    char text[LONGEST_TEXT];                       \
    va_list values;                                \
    va_start(values, format);                      \
    vsnprintf(text, sizeof(text), format, values); \
    va_end(values)

struct document document_text(FILE *out)
{
    struct document document = {.out = out, .width = DEFAULT_WIDTH};
    /* Open MPI gives its processes a pseudo-terminal even when mpirun's output goes to a file. */
    if (getenv("OMPI_COMM_WORLD_SIZE") || !isatty(fileno(out)))
        return document;
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    document.colour = !(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0);
    struct winsize size;
    if (ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col)
        document.width = MIN(MAX(size.ws_col, MIN_WIDTH), MAX_WIDTH);
    return document;
}

struct document document_html(FILE *out)
{
    return (struct document){.out = out, .html = true};
}

static size_t text_width(const char *text, size_t length)
{
    size_t width = 0;
    for (size_t i = 0; i < length; i++)
        width += (text[i] & 0xc0) != 0x80;
    return width;
}

/* Lines break at spaces, but not between a number and its unit. */
static size_t word_length(const char *text)
{
    static const char *const units[] = {"s", "ms", "us", "ns", "B", "KiB", "MiB", "GiB", "TiB"};
    const size_t length = strcspn(text, " ");
    if (!length || !text[length] || !isdigit((unsigned char)text[length - 1]))
        return length;
    const char *next = text + length + 1;
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strncmp(next, units[i], strlen(units[i])) == 0 && !isalpha((unsigned char)next[strlen(units[i])]))
            return length + 1 + strcspn(next, " ");
    return length;
}

static void set_tone(const struct document *document, enum tone tone, bool on)
{
    if (document->colour && tone != TONE_PLAIN)
        fputs(on ? tone_codes[tone] : "\033[0m", document->out);
}

/* Continues a line that has reached `indent`, and starts further lines there. Consumes `text`. */
static void put_wrapped(struct document *document, enum tone tone, char *text, size_t indent)
{
    size_t column = indent;
    set_tone(document, tone, true);
    while (*text) {
        const size_t length = word_length(text);
        const size_t width = text_width(text, length);
        if (column > indent && column + 1 + width > MAX(document->width, indent + MIN_WIDTH / 2)) {
            fprintf(document->out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (column > indent) {
            fputc(' ', document->out);
            column++;
        }
        const bool more = text[length] != '\0';
        text[length] = '\0';
        put_plain(document->out, text);
        column += width;
        text += length + more;
    }
    set_tone(document, tone, false);
    fputc('\n', document->out);
    document->started = true;
}

static void put_element(const struct document *document, const char *tag, const char *class, const char *text)
{
    fprintf(document->out, "<%s class=\"%s\">", tag, class);
    for (const char *rest = text; *rest;) {
        const size_t length = strcspn(rest, " ");
        char word[LONGEST_TEXT];
        snprintf(word, sizeof word, "%.*s", (int)length, rest);
        put_markup(document->out, word);
        if (rest[length])
            fputs(word_length(rest) > length && strcmp(tag, "pre") != 0 ? "&nbsp;" : " ", document->out);
        rest += length + (rest[length] != '\0');
    }
    fprintf(document->out, "</%s>\n", tag);
}

static void close_block(struct document *document)
{
    if (document->html)
        fprintf(document->out, "%s%s", document->columns ? "</table>\n" : "",
                document->in_item ? "</div>\n" : "");
    document->columns = 0;
    document->in_item = false;
}

void document_end(struct document *document)
{
    close_block(document);
    if (document->html && document->in_section)
        fputs("</section>\n", document->out);
    document->in_section = false;
}

static void put_heading(struct document *document, const char *tag, enum tone tone, char *text)
{
    document_end(document);
    document->in_section = true;
    document->sections++;
    if (document->html) {
        fputs("<section>\n", document->out);
        put_element(document, tag, "heading", text);
        return;
    }
    if (document->started)
        fputc('\n', document->out);
    put_wrapped(document, tone, text, 0);
}

void document_title(struct document *document, const char *format, ...)
{
    FORMAT_INTO(text, format);
    put_heading(document, "h1", TONE_STRONG, text);
}

void document_heading(struct document *document, const char *format, ...)
{
    FORMAT_INTO(text, format);
    put_heading(document, "h2", TONE_HEADING, text);
}

void document_line(struct document *document, enum tone tone, const char *format, ...)
{
    FORMAT_INTO(text, format);
    close_block(document);
    if (document->html) {
        put_element(document, "p", tone_classes[tone], text);
        return;
    }
    if (document->started && !document->in_section)
        fputc('\n', document->out);
    const int indent = document->in_section ? fprintf(document->out, " ") : 0;
    put_wrapped(document, tone, text, (size_t)MAX(indent, 0));
}

void document_command(struct document *document, const char *format, ...)
{
    FORMAT_INTO(text, format);
    close_block(document);
    if (document->html) {
        put_element(document, "pre", "command", text);
        return;
    }
    fprintf(document->out, "%*s", ITEM_INDENT, "");
    put_plain(document->out, text);
    fputc('\n', document->out);
}

void document_item(struct document *document, size_t number, const char *format, ...)
{
    FORMAT_INTO(text, format);
    close_block(document);
    document->in_item = true;
    char mark[32] = "-";
    if (number)
        snprintf(mark, sizeof mark, "%zu.", number);
    if (document->html) {
        fprintf(document->out, "<div class=\"item\" data-mark=\"%s\">\n", mark);
        put_element(document, "p", number ? "strong" : "plain", text);
        return;
    }
    fprintf(document->out, "%*s ", ITEM_INDENT - 1, mark);
    put_wrapped(document, number ? TONE_STRONG : TONE_PLAIN, text, ITEM_INDENT);
}

void document_detail(struct document *document, const char *label, const char *format, ...)
{
    FORMAT_INTO(text, format);
    if (document->html) {
        fputs("<div class=\"detail\">", document->out);
        if (*label)
            put_element(document, "span", "label", label);
        put_element(document, "span", "plain", text);
        fputs("</div>\n", document->out);
        return;
    }
    const size_t label_width = *label ? MAX(LABEL_WIDTH, strlen(label) + 1) : 0;
    fprintf(document->out, "%*s", ITEM_INDENT, "");
    set_tone(document, TONE_FAINT, true);
    fprintf(document->out, "%-*s", (int)label_width, label);
    set_tone(document, TONE_FAINT, false);
    put_wrapped(document, TONE_PLAIN, text, ITEM_INDENT + label_width);
}

void document_fold(struct document *document, const char *format, ...)
{
    FORMAT_INTO(text, format);
    close_block(document);
    fputs("<details>", document->out);
    put_element(document, "summary", "faint", text);
}

void document_unfold(struct document *document)
{
    close_block(document);
    fputs("</details>\n", document->out);
}

static void put_cells(struct document *document, char *text, bool header)
{
    const enum tone tone = header ? TONE_FAINT : TONE_PLAIN;
    size_t indent = 0;
    if (document->html)
        fputs("<tr>", document->out);
    for (size_t column = 0; column + 1 < document->columns && strchr(text, '\t'); column++) {
        const char *cell = strsep(&text, "\t");
        const size_t width = text_width(cell, strlen(cell));
        if (header)
            document->column_widths[column] = MAX(FIGURE_WIDTH, width);
        if (document->html) {
            put_element(document, header ? "th" : "td", "figure", cell);
            continue;
        }
        const size_t padded = MAX(document->column_widths[column], width);
        fprintf(document->out, " %*s", (int)(padded - width), "");
        set_tone(document, tone, true);
        put_plain(document->out, cell);
        set_tone(document, tone, false);
        fputc(' ', document->out);
        indent += padded + 2;
    }
    if (document->html) {
        put_element(document, header ? "th" : "td", "plain", text);
        fputs("</tr>\n", document->out);
    } else {
        fputc(' ', document->out);
        put_wrapped(document, tone, text, indent + 1);
    }
}

void document_table(struct document *document, const char *header)
{
    char text[LONGEST_TEXT];
    snprintf(text, sizeof text, "%s", header);
    close_block(document);
    document->columns = 1;
    for (const char *at = text; *at; at++)
        document->columns += *at == '\t' && document->columns < MAX_COLUMNS;
    if (document->html)
        fputs("<table>\n", document->out);
    put_cells(document, text, true);
}

void document_row(struct document *document, const char *format, ...)
{
    FORMAT_INTO(text, format);
    put_cells(document, text, false);
}
