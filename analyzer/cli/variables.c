#include "analyzer/cli/variables.h"

#include "common/quantity.h"

#include <string.h>
#include <unistd.h>

const struct variable recorder_variables[] = {
    {"TARRY_TRACE", "TEXT", "The archive folder (tarry-PROGRAM-DATE-TIME); 'off' records nothing."},
    {"TARRY_BUFFER", "SIZE", "Memory per thread, such as 64M."},
    {"TARRY_WINDOW", "START:LENGTH", "Record only START:LENGTH, in seconds after MPI_Init."},
    {"TARRY_MAX_SIZE", "SIZE", "The most that the whole job writes, such as 200G (half the free space)."},
    {"TARRY_TMPDIR", "TEXT", "A node-local folder to record into; the files move to the archive at the end."},
    {"TARRY_HANG_AFTER", "SECONDS",
     "Seconds inside one MPI call after which the ranks write where they are."},
    {"TARRY_INIT_TIMEOUT", "SECONDS", "Seconds to wait in MPI_Init for all ranks to be traced (10)."},
    {"TARRY_CALLPATHS", "full|site|off", "One of full (the default), site (the caller only) and off."},
    {"TARRY_CLOCK", "auto|tsc|monotonic", "One of auto (the default), tsc and monotonic."},
    {"TARRY_COMPRESS", "none|zstd", "Either none (the default: plain OTF2) or zstd."},
    {"TARRY_MODE", "trace|profile", "Either trace (the default) or profile."},
    {"TARRY_FILTER", "FILE", "A file of include and exclude rules for function names."},
    {"TARRY_THROTTLE", "on|off", "Whether tiny, hot instrumented functions stop being recorded (on)."},
    {"TARRY_COUNTERS", "TEXT", "Names of perf or PAPI events, separated by commas."},
    {0},
};

bool variable_accepts(const struct variable *variable, const char *value)
{
    uint64_t bytes;
    double start;
    double length;
    if (strcmp(variable->value, "SIZE") == 0)
        return parse_size(value, &bytes);
    if (strcmp(variable->value, "SECONDS") == 0)
        return parse_seconds(value, &length) || strcmp(value, "off") == 0;
    if (strcmp(variable->value, "START:LENGTH") == 0)
        return parse_window(value, &start, &length);
    if (strcmp(variable->value, "FILE") == 0)
        return access(value, R_OK) == 0;
    for (const char *word = variable->value; *word; word += strspn(word, "|")) {
        const size_t word_length = strcspn(word, "|");
        if (strlen(value) == word_length && strncasecmp(word, value, word_length) == 0)
            return true;
        word += word_length;
    }
    return strcmp(variable->value, "TEXT") == 0;
}
