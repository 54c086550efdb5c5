/* Writes files that are either whole or absent, and looks at the folders for them. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct output {
    FILE *stream;
    char *path;      /* NULL for standard output */
    char *temporary; /* what `stream` writes to until it is closed; NULL for a device or a pipe */
};

/* A NULL path or "-" means standard output. Both are false after saying what failed. */
bool output_open(struct output *output, const char *path);
bool output_close(struct output *output);
/* As output_open, for a file in someone else's folder: a link there is replaced, and not followed. */
bool output_replace(struct output *output, const char *path);
/* Leaves the named file as it was. */
void output_abandon(struct output *output);

bool is_folder(const char *path);
/* Makes the folder and its parents. False, with errno, unless files can then be made in it. */
bool make_writable_folder(const char *path);

/* Whether the recorder has written into this folder, be it a whole archive or a killed job's journal. */
bool folder_has_recording(const char *folder);
