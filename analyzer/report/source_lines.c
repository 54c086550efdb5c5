#include "analyzer/report/source_lines.h"

#include "analyzer/model/queries.h"
#include "analyzer/support/allocate.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { CONTEXT_LINES = 3, LONGEST_LINE = 200, LARGEST_FILE = 16 << 20, MOST_BYTES = 1 << 20 };

/* The path comes from a trace and the page gets passed around, so nothing but source code may be quoted. */
static bool is_source_file(const char *path)
{
    static const char *const endings[] = {".c",   ".h",   ".cc",  ".cpp", ".cxx", ".c++", ".hh",  ".hpp",
                                          ".hxx", ".tcc", ".cu",  ".inc", ".f",   ".for", ".f77", ".f90",
                                          ".f95", ".f03", ".f08", ".py",  ".pyx", ".jl",  ".rs"};
    char *real = realpath(path, NULL);
    const char *ending = real ? strrchr(real, '.') : NULL;
    bool known = false;
    for (size_t i = 0; ending && i < sizeof endings / sizeof *endings; i++)
        known |= strcasecmp(ending, endings[i]) == 0;
    free(real);
    struct stat status;
    return known && stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= LARGEST_FILE;
}

static json_t *read_quote(const struct saved_site *site, size_t *bytes)
{
    const size_t line = line_number_of(site->source);
    FILE *file = line && is_source_file(site->file) ? fopen(site->file, "r") : NULL;
    if (!file)
        return NULL;
    const size_t first = line > CONTEXT_LINES ? line - CONTEXT_LINES : 1;
    json_t *lines = json_array();
    char *text = NULL;
    size_t capacity = 0;
    for (size_t number = 1; number <= line + CONTEXT_LINES && getline(&text, &capacity, file) >= 0;
         number++) {
        text[strcspn(text, "\r\n")] = '\0';
        if (number < first)
            continue;
        json_array_append_new(lines, json_stringn_nocheck(text, strnlen(text, LONGEST_LINE)));
        *bytes += strnlen(text, LONGEST_LINE);
    }
    free(text);
    fclose(file);
    if (first + json_array_size(lines) <= line) { /* the file has changed since */
        json_decref(lines);
        return NULL;
    }
    return json_pack("{sosIsIso}", "name", json_string_nocheck(site->source), "first", (json_int_t)first,
                     "line", (json_int_t)line, "lines", lines);
}

struct quotes quotes_new(void)
{
    return (struct quotes){json_array(), json_object(), 0};
}

json_t *quote_of(struct quotes *quotes, const struct saved_site *site)
{
    char *key = format_text("%s %s", site->file, site->source);
    if (!json_object_get(quotes->indices, key)) {
        json_t *quote = quotes->bytes < MOST_BYTES ? read_quote(site, &quotes->bytes) : NULL;
        json_object_set_new_nocheck(quotes->indices, key,
                                    quote ? json_integer((json_int_t)json_array_size(quotes->all))
                                          : json_null());
        if (quote)
            json_array_append_new(quotes->all, quote);
    }
    json_t *index = json_incref(json_object_get(quotes->indices, key));
    free(key);
    return index;
}

json_t *quotes_finish(struct quotes *quotes)
{
    json_decref(quotes->indices);
    return quotes->all;
}
