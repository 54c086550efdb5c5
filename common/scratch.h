/* A folder that belongs to one process, and says so in its name: what a killed one leaves is removed by the
 * next on that host. A process has one at a time. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* Makes a hidden folder in `parent`. Sets errno when it fails. */
bool scratch_make(const char *parent, char path[PATH_MAX]);
/* For the processes that write into another's folder, and must clean up after an interrupt too. */
void scratch_share(const char *path);
/* Removes this process's folder, if it has one. Safe in a signal handler, as is the next. */
void scratch_remove(void);
/* Follows no link. */
void remove_tree(const char *path);

/* A word that no other process uses. */
enum { UNIQUE_WORD_SIZE = 64 };
void unique_word(char word[UNIQUE_WORD_SIZE]);
