/* Tells which sites of two runs are the same code, also when edits have moved their lines. */
#pragma once

#include "analyzer/model/result.h"
#include "common/string_table.h"

/* The sites of one run that have moved in another, or are gone from it. */
struct moves {
    struct string_table from;
    TABLE(char *) to; /* by the number in `from` */
};

struct moves match_sites(const struct saved_result *before, const struct saved_result *after);
/* The key in `after` for one in `before`. A site that is gone gets a key that nothing has. */
const char *moved_key(const struct moves *moves, const char *key);
void moves_free(struct moves *moves);

/* The number of a key in the table, which gives the next one to a new key. */
size_t key_number(struct string_table *keys, const char *key);

/* Equal for equal code at equal lines. The caller frees it. */
char *site_key(const struct saved_site *site);
