#include "analyzer/report/source_lines.h"

#include "analyzer/model/queries.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { CONTEXT_LINES = 3, LONGEST_LINE = 200, LARGEST_FILE = 16 << 20 };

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

json_t *source_lines_of(const struct saved_site *site)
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
        if (number >= first)
            json_array_append_new(lines, json_stringn_nocheck(text, strnlen(text, LONGEST_LINE)));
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
