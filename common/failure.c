#include "common/failure.h"

#include <stdarg.h>
#include <stdio.h>

bool failed(struct failure *failure, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!failure->text[0])
        vsnprintf(failure->text, sizeof failure->text, format, arguments);
    va_end(arguments);
    return false;
}
