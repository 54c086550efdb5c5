#include "recorder/settings.h"

#include "common/quantity.h"
#include "common/variables.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_BUFFER = 4 << 20, DEFAULT_BUDGET = 4 << 20 };
enum { MODE_TRACE, MODE_PROFILE, MODE_SURVEY };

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
        return !means_off(trace);
    return preload && strstr(preload, "libtarry");
}

void settings_warn(const char *format, ...)
{
    char *text = settings.warnings.text;
    size_t length = strlen(text);
    if (length && length + 1 < sizeof settings.warnings.text)
        text[length++] = '\n';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, sizeof settings.warnings.text - length, format, arguments);
    va_end(arguments);
}

/* NULL when the variable is unset, or has a bad value. */
static const char *valid_text(const char *name)
{
    const char *text = setting_text(name);
    return text && variable_accepts(variable_find(name), text) ? text : NULL;
}

unsigned setting_choice(const char *name)
{
    const char *text = valid_text(name);
    return text ? (unsigned)variable_choice(variable_find(name), text) : 0;
}

bool trace_is_wanted(void)
{
    return recording_is_wanted() && setting_choice("TARRY_MODE") == MODE_TRACE;
}

bool gpu_is_wanted(unsigned interface)
{
    unsigned interfaces;
    const char *text = setting_text("TARRY_GPU");
    parse_gpu_interfaces(text ? text : "auto", &interfaces);
    return interfaces & interface && recording_is_wanted() && setting_choice("TARRY_MODE") != MODE_SURVEY;
}

static uint64_t setting_size(const char *name, uint64_t standard)
{
    uint64_t bytes;
    const char *text = valid_text(name);
    return text && parse_size(text, &bytes) ? bytes : standard;
}

static double setting_seconds(const char *name)
{
    double seconds;
    const char *text = valid_text(name);
    return text && parse_seconds(text, &seconds) ? seconds : 0;
}

static void choose_survey(void)
{
    static const char *const unused[] = {"TARRY_WINDOW", "TARRY_TMPDIR", "TARRY_MAX_SIZE", "TARRY_COUNTERS"};
    for (size_t i = 0; i < sizeof unused / sizeof *unused; i++)
        if (setting_text(unused[i]))
            settings_warn("%s has no effect on a survey", unused[i]);
    settings.survey = settings.keeps_journal = true;
    settings.budget = setting_size("TARRY_BUDGET", DEFAULT_BUDGET);
    settings.tmpdir = NULL;
    settings.window_start = 0;
    settings.window_length = INFINITY;
}

void settings_read(void)
{
    for (const struct variable *variable = recorder_variables; variable->name; variable++)
        if (setting_text(variable->name) && !valid_text(variable->name))
            settings_warn("%s=%.40s is not %s; using the default", variable->name, getenv(variable->name),
                          variable->form);
    settings.trace = valid_text("TARRY_TRACE");
    settings.tmpdir = valid_text("TARRY_TMPDIR");
    settings.filter = valid_text("TARRY_FILTER");
    settings.buffer = setting_size("TARRY_BUFFER", DEFAULT_BUFFER);
    settings.max_size = setting_size("TARRY_MAX_SIZE", 0);
    settings.window_length = INFINITY;
    const char *window = valid_text("TARRY_WINDOW");
    if (window)
        parse_window(window, &settings.window_start, &settings.window_length);
    settings.hang_after = setting_seconds("TARRY_HANG_AFTER");
    settings.init_timeout = setting_seconds("TARRY_INIT_TIMEOUT");
    const char *rate = valid_text("TARRY_SAMPLE");
    parse_sample_rate(rate ? rate : "on", &settings.sample_rate);
    settings.sample_rate_falls = !rate || !strtoul(rate, NULL, 10);
    settings.callpaths = setting_choice("TARRY_CALLPATHS");
    settings.clock = setting_choice("TARRY_CLOCK");
    settings.profile = setting_choice("TARRY_MODE") == MODE_PROFILE;
    settings.keeps_journal = setting_choice("TARRY_FORMAT");
    settings.starts_with_session = setting_choice("TARRY_SESSION_START");
    settings.compress = setting_choice("TARRY_COMPRESS");
    settings.throttle = setting_choice("TARRY_THROTTLE") == 0;
    if (setting_choice("TARRY_MODE") == MODE_SURVEY)
        choose_survey();
}
