#include "common/symbols/stack_table.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

/* The input is a row of records, each after one byte with its size. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct stack_table *table = stack_table_new();
    uint32_t count = 0;
    for (size_t at = 0; at < size && data[at] < size - at; at += 1 + data[at])
        /* Records name files, and none outside the current folder is the fuzzer's to open. */
        if (!memchr(data + at + 1, '/', data[at]))
            count += stack_table_add(table, data + at + 1, data[at]);
    for (uint32_t callpath = 0; callpath <= count; callpath++) {
        const struct source_frame *frames;
        for (size_t i = stack_table_frames(table, callpath, &frames); i--;)
            if (!frames[i].function)
                abort();
    }
    stack_table_free(table);
    return 0;
}
