#include "recorder/base/interpose.h"

EXPORTED const char *__asan_default_options(void);

/* AddressSanitizer aborts a program in which another library comes before its own, in case that one replaces
 * malloc. The recorder passes on everything that it intercepts. */
__attribute__((no_sanitize("address"))) const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
