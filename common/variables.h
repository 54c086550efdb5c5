/* The TARRY_ variables: the one list that the recorder, `tarry doctor`, the help and the manual share. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { BUFFER_SETTING_MIN = 16 << 10, BUFFER_SETTING_MAX = 1 << 30 };

/* The first rate of the default is a prime, so that it keeps step with no program's timer. */
enum { DEFAULT_SAMPLE_RATE = 151, MAX_SAMPLE_RATE = 5000 };

/* Bits: the ways of using a device that TARRY_GPU can name. */
enum gpu_interface { GPU_OPENCL = 1, GPU_OPENMP = 2, GPU_CUDA = 4, GPU_AUTO = GPU_OPENCL | GPU_OPENMP };

struct variable {
    const char *name;
    const char *form; /* what a value looks like, for people; without `accepts`, choices as in "none|zstd" */
    const char *standard; /* the default, in words */
    const char *help;
    bool (*accepts)(const char *value);
};

extern const struct variable recorder_variables[]; /* ends with a NULL name */

/* NULL for an unknown name. */
const struct variable *variable_find(const char *name);
bool variable_accepts(const struct variable *variable, const char *value);
/* The index of the value among the variable's choices, or -1. */
int variable_choice(const struct variable *variable, const char *value);
/* Whether a value, which may be NULL, says "off". Here as for choices, case and blanks around it are ignored.
 */
bool means_off(const char *value);
/* A value of TARRY_SAMPLE; the rate 0 is off. False, with the default rate, for a bad one. */
bool parse_sample_rate(const char *value, unsigned *rate);
/* A value of TARRY_GPU. False, with GPU_AUTO, for a bad one. */
bool parse_gpu_interfaces(const char *value, unsigned *interfaces);
