#include "common/variables.h"

#include "common/quantity.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define BLANKS " \t\r\n"

static bool is_word(const char *value, const char *word, size_t length)
{
    value += strspn(value, BLANKS);
    return strncasecmp(value, word, length) == 0 && !value[length + strspn(value + length, BLANKS)];
}

bool means_off(const char *value)
{
    return value && is_word(value, "off", strlen("off"));
}

static bool is_text(const char *value)
{
    return *value != '\0';
}

static bool is_size(const char *value)
{
    return parse_size(value, &(uint64_t){0});
}

static bool is_buffer_size(const char *value)
{
    uint64_t bytes;
    return parse_size(value, &bytes) && bytes >= BUFFER_SETTING_MIN && bytes <= BUFFER_SETTING_MAX;
}

static bool is_budget(const char *value)
{
    uint64_t bytes;
    return parse_size(value, &bytes) && bytes >= 256 << 10 && bytes <= 1 << 30;
}

static bool is_time(const char *value)
{
    return parse_seconds(value, &(double){0}) || means_off(value);
}

static bool is_window(const char *value)
{
    return parse_window(value, &(double){0}, &(double){0});
}

bool parse_sample_rate(const char *value, unsigned *rate)
{
    char *rest;
    const unsigned long number = strtoul(value, &rest, 10);
    const bool is_number =
        number >= 1 && number <= MAX_SAMPLE_RATE && (is_word(rest, "", 0) || is_word(rest, "Hz", 2));
    const bool is_off = means_off(value) || is_word(value, "0", 1);
    *rate = is_number ? (unsigned)number : is_off ? 0 : DEFAULT_SAMPLE_RATE;
    return is_number || is_off || is_word(value, "on", 2);
}

static bool is_sample_rate(const char *value)
{
    return parse_sample_rate(value, &(unsigned){0});
}

/* 0 unless the item, which ends at a comma, names one. */
static unsigned gpu_interface_of(const char *item)
{
    static const char *const names[] = {"opencl", "openmp", "cuda"};
    item += strspn(item, BLANKS);
    const size_t length = strcspn(item, "," BLANKS);
    const char next = item[length + strspn(item + length, BLANKS)];
    for (unsigned i = 0; i < sizeof names / sizeof *names && (!next || next == ','); i++)
        if (strlen(names[i]) == length && strncasecmp(item, names[i], length) == 0)
            return 1U << i;
    return 0;
}

bool parse_gpu_interfaces(const char *value, unsigned *interfaces)
{
    *interfaces = means_off(value) ? 0 : GPU_AUTO;
    if (means_off(value) || is_word(value, "auto", strlen("auto")))
        return true;
    unsigned named = 0;
    for (const char *item = value; item; item = strchr(item, ',') ? strchr(item, ',') + 1 : NULL) {
        if (!gpu_interface_of(item))
            return false;
        named |= gpu_interface_of(item);
    }
    *interfaces = named;
    return true;
}

static bool is_gpu_list(const char *value)
{
    return parse_gpu_interfaces(value, &(unsigned){0});
}

static bool is_file(const char *value)
{
    return access(value, R_OK) == 0;
}

const struct variable recorder_variables[] = {
    {"TARRY_TRACE", "a folder, or off", "tarry-PROGRAM-DATE-TIME",
     "The archive's folder; off records nothing.", is_text},
    {"TARRY_MODE", "trace|profile|survey", "trace",
     "Every call, only totals by call path, or the whole run in a fixed space.", NULL},
    {"TARRY_BUDGET", "a size from 256K to 1G", "4M", "A survey's disk space for each rank.", is_budget},
    {"TARRY_WINDOW", "START:LENGTH in seconds", "the whole run",
     "Record only this slice, counted from MPI_Init.", is_window},
    {"TARRY_MAX_SIZE", "a size such as 200G", "half the free space",
     "The most disk space that the whole job takes.", is_size},
    {"TARRY_BUFFER", "a size from 16K to 1G", "4M",
     "The most memory for a thread's records, and so the size of each write.", is_buffer_size},
    {"TARRY_TMPDIR", "a folder", "none",
     "A node-local folder to record into; the files move to the archive at the end.", is_text},
    {"TARRY_FORMAT", "otf2|journal", "otf2",
     "An archive that other tools read too, or the compact journal, which MPI_Finalize only seals.", NULL},
    {"TARRY_COMPRESS", "none|zstd", "none", "Plain OTF2, or packed event files.", NULL},
    {"TARRY_HANG_AFTER", "a number of seconds", "off",
     "The time in one MPI call after which the ranks write where they are.", is_time},
    {"TARRY_INIT_TIMEOUT", "a number of seconds", "10, and 1 per 200 ranks",
     "How long MPI_Init waits to learn that all ranks are traced, where the launcher cannot tell.", is_time},
    {"TARRY_SESSION_START", "comm|init", "comm",
     "Without MPI_Init, start at the first communicator of all ranks, or in MPI_Session_init, which then "
     "waits for all.",
     NULL},
    {"TARRY_CALLPATHS", "full|site|off", "full", "Whole call paths, the caller only, or none.", NULL},
    {"TARRY_SAMPLE", "a rate from 1 to 5000, on or off", "on: 151 at most, and falling",
     "The samples per second and thread, which show what a late rank was doing.", is_sample_rate},
    {"TARRY_GPU", "auto, off, or a list of opencl, openmp and cuda, with commas", "auto",
     "Whose kernels and copies are recorded. auto is opencl,openmp.", is_gpu_list},
    {"TARRY_CLOCK", "auto|tsc|monotonic", "auto",
     "The clock. tsc is the processor's counter, and auto takes it where the kernel does.", NULL},
    {"TARRY_FILTER", "a readable file", "none", "Rules that say which instrumented functions are recorded.",
     is_file},
    {"TARRY_THROTTLE", "on|off", "on", "Whether tiny, hot instrumented functions stop being recorded.", NULL},
    {"TARRY_COUNTERS", "names separated by commas", "none", "The perf or PAPI events to count.", is_text},
    {"TARRY_MPI", "a name such as mpich or openmpi-5.0", "the launcher's",
     "For the analysis, not the recorder: the MPI library that it uses under a launcher.", is_text},
    {0},
};

const struct variable *variable_find(const char *name)
{
    for (const struct variable *variable = recorder_variables; variable->name; variable++)
        if (strcmp(variable->name, name) == 0)
            return variable;
    return NULL;
}

int variable_choice(const struct variable *variable, const char *value)
{
    int index = 0;
    for (const char *word = variable->form; *word; word += strspn(word, "|"), index++) {
        const size_t length = strcspn(word, "|");
        if (is_word(value, word, length))
            return index;
        word += length;
    }
    return -1;
}

bool variable_accepts(const struct variable *variable, const char *value)
{
    return variable->accepts ? variable->accepts(value) : variable_choice(variable, value) >= 0;
}
