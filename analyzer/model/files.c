#include "analyzer/model/files.h"

#include "analyzer/support/allocate.h"
#include "analyzer/support/output.h"
#include "common/diagnostics.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static struct saved_result *read_result(FILE *stream, const char *file)
{
    json_error_t error;
    json_t *tree = json_loadf(stream, 0, &error);
    if (tree)
        return result_read(tree, file);
    say("%s is damaged, or is not a report.json (line %d: %s); 'tarry analyze' writes a new one", file,
        error.line, error.text);
    return NULL;
}

struct saved_result *result_load(const char *path)
{
    const bool folder = is_folder(path);
    char *file = format_text("%s%s", path, folder ? "/report.json" : "");
    FILE *stream = fopen(file, "r");
    struct saved_result *result = NULL;
    if (stream) {
        result = read_result(stream, file);
        fclose(stream);
    } else if (folder && errno == ENOENT) {
        say("%s holds no report.json; 'tarry analyze %s' writes one", path, path);
    } else {
        say("cannot read %s: %s", file, strerror(errno));
    }
    free(file);
    return result;
}

static const char *missing_total(const struct saved_result *result)
{
    EACH (pattern, &result->patterns)
        if (!pattern->has_seconds)
            return "a pattern's seconds";
    return !result->seconds.has_total     ? "seconds.total"
           : !result->seconds.has_mpi     ? "seconds.mpi"
           : !result->seconds.has_waiting ? "seconds.waiting"
                                          : NULL;
}

struct saved_result *result_load_with_totals(const char *path, bool always)
{
    struct saved_result *result = result_load(path);
    if (!result || (!always && !result->patterns.count) || !missing_total(result))
        return result;
    say("%s is damaged: %s is missing; 'tarry analyze' writes a new one", path, missing_total(result));
    result_free(result);
    return NULL;
}
