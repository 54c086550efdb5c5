#include "analyzer/launch/words.h"

#include "analyzer/support/allocate.h"
#include "analyzer/support/escape.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void words_add(word_list *words, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    TABLE_RESERVE(words, words->count + 2);
    require_memory(vasprintf(&words->at[words->count++], format, values) >= 0);
    words->at[words->count] = NULL;
    va_end(values);
}

void words_free(word_list *words)
{
    TABLE_EACH (word, words)
        free(*word);
    TABLE_FREE(words);
}

void words_print(FILE *out, const word_list *words)
{
    for (size_t i = 0; i < words->count; i++) {
        fputs(i ? " " : "", out);
        put_shell_word(out, words->at[i]);
    }
}

void words_copy(word_list *words, char *const *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        words_add(words, "%s", from[i]);
}

const char *assigned(const char *setting, const char *name)
{
    const size_t length = strlen(name);
    return strncmp(setting, name, length) == 0 && setting[length] == '=' ? setting + length + 1 : NULL;
}
