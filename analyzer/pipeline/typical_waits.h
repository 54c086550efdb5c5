#pragma once

#include "analyzer/result/result.h"

/* Collective, after the findings. Gives the root's result its `chains`: that of a typical wait for each
 * finding, and that of each pattern's longest instances. */
void add_chains(struct result *parts, struct saved_result *saved);
