/* Finds where a shell script, or a command line, takes the recorder out of LD_PRELOAD. */
#pragma once

#include <stddef.h>

/* The number of the first such line, from 1; or 0. */
size_t line_that_drops_preload(const char *text);
/* The same for a file; 0 too if it is no script. */
size_t script_drops_preload(const char *path);

#define KEEP_PRELOAD_ADVICE "Keep what it holds, as in: export LD_PRELOAD=$LD_PRELOAD:/path/to/other.so"
