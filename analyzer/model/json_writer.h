/* Writes JSON for files with a million numbers, which jansson's printf per number makes slow and long. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* Compact, with a line per top-level field. Numbers keep 12 decimals (small ones, 7 digits at least). The
 * output is valid UTF-8 whatever the strings hold, and can stand inside an HTML script element. */
void put_json(FILE *out, const json_t *value);

/* A string or a number by itself, as put_json writes it. */
void put_json_string(FILE *out, const char *text);
void put_json_number(FILE *out, double number);
