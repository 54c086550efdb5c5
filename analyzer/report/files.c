#include "analyzer/report/files.h"

#include "analyzer/report/memory.h"
#include "analyzer/report/result_check.h"
#include "analyzer/support/interrupt.h"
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

bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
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

json_t *result_load_with_totals(const char *path)
{
    json_t *result = result_load(path);
    if (!result || result_check_totals(result, path))
        return result;
    json_decref(result);
    return NULL;
}

static void release(struct output *output)
{
    interrupt_set_temporary(NULL);
    free(output->path);
    free(output->temporary);
    *output = (struct output){0};
}

bool output_open(struct output *output, const char *path)
{
    *output = (struct output){.stream = stdout};
    if (!path || strcmp(path, "-") == 0)
        return true;
    output->path = format_text("%s", path);
    /* Renaming over a link or a device, such as /dev/stdout, would replace it. */
    struct stat status;
    if (lstat(path, &status) != 0 || S_ISREG(status.st_mode)) {
        output->temporary = format_text("%s.%ld.part", path, (long)getpid());
        unlink(output->temporary);
        interrupt_set_temporary(output->temporary);
    }
    output->stream = output->temporary ? fopen(output->temporary, "wx") : fopen(path, "w");
    if (output->stream)
        return true;
    say("cannot write %s: %s", path, strerror(errno));
    release(output);
    return false;
}

bool output_close(struct output *output)
{
    if (!output->path)
        return true; /* main checks standard output */
    bool written = !ferror(output->stream);
    written = fclose(output->stream) == 0 && written;
    written = written && (!output->temporary || rename(output->temporary, output->path) == 0);
    if (!written) {
        say("cannot write %s: %s", output->path, strerror(errno));
        if (output->temporary)
            unlink(output->temporary);
    }
    release(output);
    return written;
}

void output_abandon(struct output *output)
{
    if (!output->path)
        return;
    fclose(output->stream);
    if (output->temporary)
        unlink(output->temporary);
    release(output);
}

bool make_writable_folder(const char *path)
{
    char part[PATH_MAX];
    if (!*path || snprintf(part, sizeof part, "%s/", path) >= (int)sizeof part) {
        errno = *path ? ENAMETOOLONG : ENOENT;
        return false;
    }
    for (char *slash = strchr(part + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(part, F_OK) != 0 && mkdir(part, 0777) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return access(part, W_OK | X_OK) == 0;
}

bool folder_has_recording(const char *folder)
{
    static const char *const names[] = {ARCHIVE_NAME, ARCHIVE_NAME ".otf2", ARCHIVE_NAME ".journal"};
    bool found = false;
    for (size_t i = 0; !found && i < sizeof names / sizeof *names; i++) {
        char *path = format_text("%s/%s", folder, names[i]);
        found = access(path, F_OK) == 0;
        free(path);
    }
    return found;
}
