#include "recorder/measure/filter.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct filter filter = {0};
    const bool good = filter_parse(&filter, (const char *)data, size);
    if (good == (*filter.error != '\0') || (!good && filter_judge(&filter, "solve") != FILTER_INCLUDED))
        abort();
    filter_free(&filter);
    return 0;
}
