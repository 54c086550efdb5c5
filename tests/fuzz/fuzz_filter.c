#include "recorder/measure/filter.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct filter filter = {0};
    const bool good = filter_parse(&filter, (const char *)data, size);
    if (good == (*filter.error != '\0') ||
        (!good &&
         filter_judge(&filter, (struct filtered_function){"solve", "solve_", "a.f90"}) != FILTER_INCLUDED))
        abort();
    filter_free(&filter);
    return 0;
}
