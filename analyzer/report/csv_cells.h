/* Cells that continue a row of a CSV table, which put_csv begins. */
#pragma once

#include "analyzer/support/escape.h"

#include <stdbool.h>

static inline void put_text(FILE *out, const char *text)
{
    fputc(',', out);
    put_csv(out, text);
}

/* An unknown number leaves its cell empty. */
static inline void put_number(FILE *out, bool is_known, double number)
{
    fputc(',', out);
    if (is_known)
        fprintf(out, "%.15g", number);
}

#define PUT_FIELD(out, record, key) put_number(out, (record)->has_##key, (record)->key)
