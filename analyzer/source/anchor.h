/* Finds an OTF2 archive and reads its anchor file. Failures go to fail_later. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct anchor {
    char stem[PATH_MAX]; /* the anchor's path less its extension: STEM.def and the folder STEM/ */
    char creator[128];
    uint64_t event_chunk, definition_chunk; /* bytes */
    bool ours;                              /* written by Tarry's recorder */
};

/* `trace` is an anchor file of any name, or the folder that holds one. */
bool archive_find_anchor(const char *trace, char path[PATH_MAX]);

bool anchor_read(const char *path, struct anchor *anchor);
/* NULL, or what is wrong with these bytes. Leaves `stem` alone. */
const char *anchor_parse(const uint8_t *bytes, size_t size, struct anchor *anchor);
