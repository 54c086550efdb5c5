#include "common/quantity.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    uint64_t bytes;
    double start, length;
    if (text && parse_size(text, &bytes) && bytes == 0)
        abort();
    if (text && parse_window(text, &start, &length) && !(start >= 0 && length >= 0))
        abort();
    free(text);
    return 0;
}
