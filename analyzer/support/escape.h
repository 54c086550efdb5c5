/* Names from a trace may hold any bytes. These write them so that they stay text. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"
enum { INVALID_CODE = 0x110000 };

/* Decodes the character at `text` and returns its length. A bad byte gives INVALID_CODE and length 1. */
size_t utf8_decode(const char *text, uint32_t *code);

/* All of these replace invalid UTF-8, control codes and changes of writing direction. */
void put_plain(FILE *out, const char *text);
/* For the content and the quoted attributes of HTML and XML. */
void put_markup(FILE *out, const char *text);
/* One word of a command line, quoted if a shell needs that. */
void put_shell_word(FILE *out, const char *word);
/* One cell: quoted where needed, and with an apostrophe before what a spreadsheet would take as a formula. */
void put_csv(FILE *out, const char *text);
