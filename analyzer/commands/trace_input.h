/* What the commands that replay a trace share: the options that choose a part of it, and name its frames. */
#pragma once

#include "analyzer/cli/command.h"
#include "analyzer/pipeline/analysis.h"

// clang-format off
#define REPLAY_OPTIONS(verb) \
    {"ranks", 0, "LIST", verb " only these ranks, such as 0-3,8"}, \
    ALL_RANKS_REPLAY_OPTIONS(verb)
#define ALL_RANKS_REPLAY_OPTIONS(verb) \
    {"window", 0, "START:LENGTH", verb " only this slice, in seconds after MPI_Init"}, \
    {"correct-clocks", 0, NULL, "shift times so that no message arrives before it was sent"}, \
    {"symbols", 0, "DIR", "name frames from the binaries or debug files below DIR; may be repeated"}, \
    {"debuginfod", 0, NULL, "name frames from the servers in $DEBUGINFOD_URLS"}, \
    {"verbose", 'v', NULL, "say how long each phase took"}
// clang-format on

/* False after a usage error was said. */
bool read_replay_options(const struct arguments *arguments, struct analysis_options *options);
