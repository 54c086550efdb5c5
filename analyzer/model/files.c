#include "analyzer/model/files.h"

#include "analyzer/model/result_check.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/interrupt.h"
#include "analyzer/support/output.h"
#include "common/archive_names.h"
#include "common/diagnostics.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static json_t *read_result(FILE *stream, const char *file)
{
    json_error_t error;
    json_t *result = json_loadf(stream, 0, &error);
    if (!result)
        say("%s is damaged, or is not a report.json (line %d: %s); 'tarry analyze' writes a new one", file,
            error.line, error.text);
    else if (result_check(result, file))
        return result;
    json_decref(result);
    return NULL;
}

json_t *result_load(const char *path)
{
    const bool folder = is_folder(path);
    char *file = format_text("%s%s", path, folder ? "/report.json" : "");
    FILE *stream = fopen(file, "r");
    json_t *result = NULL;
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

json_t *result_load_with_totals(const char *path, bool always)
{
    json_t *result = result_load(path);
    if (!result || (!always && !json_array_size(json_object_get(result, "patterns"))) ||
        result_check_totals(result, path))
        return result;
    json_decref(result);
    return NULL;
}
