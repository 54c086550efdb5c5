/* Reading a saved result, and writing files that are either whole or absent. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* `path` is report.json or its folder. NULL after saying what is wrong; else the caller owns the tree. */
json_t *result_load(const char *path);
/* This one also insists on the sums over ranks. */
json_t *result_load_with_totals(const char *path);

struct output {
    FILE *stream;
    char *path;      /* NULL for standard output */
    char *temporary; /* what `stream` writes to until it is closed; NULL for a device or a pipe */
};

/* A NULL path or "-" means standard output. Both are false after saying what failed. */
bool output_open(struct output *output, const char *path);
bool output_close(struct output *output);
/* Leaves the named file as it was. */
void output_abandon(struct output *output);

bool is_folder(const char *path);
/* Makes the folder and its parents. False, with errno, unless files can then be made in it. */
bool make_writable_folder(const char *path);

/* Whether the recorder has written into this folder, be it a whole archive or a killed job's remains. */
bool folder_has_recording(const char *folder);
