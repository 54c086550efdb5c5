/* A timeline in the JSON form of the Trace Event Format, which Perfetto and Chromium open. */
#pragma once

#include "analyzer/graph/graph.h"
#include "analyzer/load/selection.h"

#include <stdio.h>

/* Collective. Takes a settled replay, and writes to the root's `out`. */
void write_perfetto(FILE *out, const struct graph *graph, const struct selection *selection);
