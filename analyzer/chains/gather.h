#pragma once

#include "analyzer/support/parallel.h"
#include "analyzer/support/tree.h"

/* Collective. Appends the other processes' items to the root's TABLE, and empties theirs. */
#define TABLE_GATHER(table)                                                                                 \
    do {                                                                                                    \
        byte_table others = {0};                                                                            \
        gather_bytes((table)->at, is_root_process() ? 0 : (table)->count *TABLE_ITEM_SIZE(table), &others); \
        (table)->count = is_root_process() ? (table)->count : 0;                                            \
        for (size_t item = 0; item < others.count / TABLE_ITEM_SIZE(table); item++)                         \
            TABLE_PUSH(table, ((const __typeof__(*(table)->at) *)others.at)[item]);                         \
        TABLE_FREE(&others);                                                                                \
    } while (0)
