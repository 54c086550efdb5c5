/* File operations that the recorder and the converter share. Those that fail set errno. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* False when the result is too long. */
bool format_path(char path[PATH_MAX], const char *format, ...) __attribute__((format(printf, 2, 3)));
/* With its parents. True if it exists already. */
bool make_folders(const char *path);
/* Removes a folder that holds files only. */
void remove_flat_folder(const char *path);

/* Returns the bytes that it got, which are fewer at the end of the file. */
size_t read_at(int descriptor, void *bytes, size_t size, uint64_t offset);

/* These three may be called from a signal handler. */
bool write_at(int descriptor, const void *bytes, size_t size, uint64_t offset);
/* The rest of `source`. */
bool copy_bytes(int source, int target, uint64_t offset);
/* The copy appears whole or not at all; it is made as `scratch`. A `durable` one is on disk by then. */
bool copy_file(const char *from, const char *scratch, const char *to, bool durable);

/* A write beyond `ulimit -f` raises a signal that would kill the job. Between these calls it only fails. Pass
 * the first one's result to the second. */
struct held_signal {
    bool was_blocked, was_pending;
};
struct held_signal hold_file_size_signal(void);
void release_file_size_signal(struct held_signal held);
