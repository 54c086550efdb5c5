#include "recorder/settings.h"

#include "common/journal/layout.h"
#include "common/quantity.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { DEFAULT_BUFFER = 4 << 20, PROFILE_BUFFER_MOST = 256 << 10 };

struct settings settings;

const char *setting_text(const char *name)
{
    const char *text = getenv(name);
    return text && text[0] ? text : NULL;
}

bool recording_is_wanted(void)
{
    const char *trace = setting_text("TARRY_TRACE"), *preload = setting_text("LD_PRELOAD");
    if (trace)
        return strcmp(trace, "off") != 0;
    return preload && strstr(preload, "libtarry");
}

void settings_complain(const char *format, ...)
{
    char *text = settings.complaints.text;
    size_t length = strlen(text);
    if (length && length + 1 < sizeof settings.complaints.text)
        text[length++] = '\n';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, sizeof settings.complaints.text - length, format, arguments);
    va_end(arguments);
}

static void refuse(const char *name, const char *wanted)
{
    settings_complain("%s=%.24s is not %s; using the default", name, getenv(name), wanted);
}

unsigned setting_choice(const char *name, const char *const *choices)
{
    const char *text = setting_text(name);
    char wanted[128] = "";
    for (unsigned i = 0; text && choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0)
            return i;
        const size_t length = strlen(wanted);
        snprintf(wanted + length, sizeof wanted - length, "%s%s",
                 !i               ? ""
                 : choices[i + 1] ? ", "
                                  : " or ",
                 choices[i]);
    }
    if (text)
        refuse(name, wanted);
    return 0;
}

static uint64_t setting_size(const char *name, uint64_t standard)
{
    uint64_t bytes;
    if (!setting_text(name))
        return standard;
    if (parse_size(setting_text(name), &bytes))
        return bytes;
    refuse(name, "a size such as 64M");
    return standard;
}

static double setting_seconds(const char *name)
{
    double seconds;
    if (!setting_text(name) || strcmp(setting_text(name), "off") == 0)
        return 0;
    if (parse_seconds(setting_text(name), &seconds))
        return seconds;
    refuse(name, "a number of seconds");
    return 0;
}

static void read_window(void)
{
    const char *text = setting_text("TARRY_WINDOW");
    if (text && parse_window(text, &settings.window_start, &settings.window_length))
        return;
    if (text)
        refuse("TARRY_WINDOW", "START:LENGTH in seconds");
    settings.window_start = 0;
    settings.window_length = INFINITY;
}

void settings_read(void)
{
    settings.trace = setting_text("TARRY_TRACE");
    settings.tmpdir = setting_text("TARRY_TMPDIR");
    settings.buffer = setting_size("TARRY_BUFFER", DEFAULT_BUFFER);
    if (settings.buffer > JOURNAL_BUFFER_MOST)
        settings.buffer = JOURNAL_BUFFER_MOST;
    settings.max_size = setting_size("TARRY_MAX_SIZE", 0);
    read_window();
    settings.hang_after = setting_seconds("TARRY_HANG_AFTER");
    settings.init_timeout = setting_seconds("TARRY_INIT_TIMEOUT");
    settings.callpaths = setting_choice("TARRY_CALLPATHS", (const char *[]){"full", "site", "off", NULL});
    settings.clock = setting_choice("TARRY_CLOCK", (const char *[]){"auto", "tsc", "monotonic", NULL});
    settings.profile = setting_choice("TARRY_MODE", (const char *[]){"trace", "profile", NULL});
    if (settings.profile && settings.buffer > PROFILE_BUFFER_MOST)
        settings.buffer = PROFILE_BUFFER_MOST;
    settings.compress = setting_choice("TARRY_COMPRESS", (const char *[]){"none", "zstd", NULL});
}
