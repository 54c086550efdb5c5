/* Names the frames that were recorded without debug information, from files that the user supplies. */
#pragma once

#include "analyzer/source/definitions.h"
#include "analyzer/source/symbol_files.h"

/* Collective; call it before any event is read. It replaces the contexts, so that the recording's ids lead to
 * the paths that a program with debug information would have given. Only the root reads the files, and so all
 * processes get the same. False everywhere after the root's fail_later. */
bool name_frames_late(struct definitions *definitions, const struct symbol_options *options);
