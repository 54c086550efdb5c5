/* Prose and tables, laid out for a terminal or as HTML. Everything passed in is text: nothing in it can
 * become markup or an escape code. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

enum tone { TONE_PLAIN, TONE_STRONG, TONE_FAINT, TONE_ALERT, TONE_HEADING };
enum { MAX_COLUMNS = 12 };

struct document {
    FILE *out;
    bool html, colour;
    size_t width; /* of a terminal line */
    /* The rest is the writer's state. */
    bool started, in_section, in_item;
    size_t sections; /* written so far */
    size_t columns;  /* of the open table, or 0 */
    size_t column_widths[MAX_COLUMNS];
};

/* Has colour only when `out` is the user's terminal and NO_COLOR allows it. */
struct document document_text(FILE *out);
/* A fragment of a page: see html_page.h. */
struct document document_html(FILE *out);
void document_end(struct document *document);

void document_title(struct document *document, const char *format, ...) PRINTF_LIKE(2);
/* Starts a section. */
void document_heading(struct document *document, const char *format, ...) PRINTF_LIKE(2);
void document_line(struct document *document, enum tone tone, const char *format, ...) PRINTF_LIKE(3);
/* A command line to copy, which is never wrapped. */
void document_command(struct document *document, const char *format, ...) PRINTF_LIKE(2);

/* An entry of a ranked list (number 0 makes a bullet), and the lines under it. A label may be "". */
void document_item(struct document *document, size_t number, const char *format, ...) PRINTF_LIKE(3);
void document_detail(struct document *document, const char *label, const char *format, ...) PRINTF_LIKE(3);

/* In HTML only: what stands between the two is hidden until the reader opens it. */
void document_fold(struct document *document, const char *format, ...) PRINTF_LIKE(2);
void document_unfold(struct document *document);

/* Tabs separate the cells. The last column is free text, and takes any further tabs; the others hold figures.
 */
void document_table(struct document *document, const char *header);
void document_row(struct document *document, const char *format, ...) PRINTF_LIKE(2);
