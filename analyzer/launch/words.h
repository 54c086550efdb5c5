/* Command lines, and lists of NAME=VALUE settings. */
#pragma once

#include "analyzer/support/table.h"

#include <stdio.h>

/* Owns its strings. `at` ends with NULL once a word was added. */
typedef TABLE(char *) word_list;

void words_add(word_list *words, const char *format, ...) __attribute__((format(printf, 2, 3)));
void words_copy(word_list *words, char *const *from, size_t count);
void words_free(word_list *words);
/* Quoted for a shell, without a newline. */
void words_print(FILE *out, const word_list *words);

/* The VALUE of NAME=VALUE, or NULL. */
const char *assigned(const char *setting, const char *name);
