#include "analyzer/support/output.h"

#include "analyzer/support/allocate.h"
#include "analyzer/support/interrupt.h"
#include "common/archive_names.h"
#include "common/diagnostics.h"
#include "common/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void release(struct output *output)
{
    interrupt_set_temporary(NULL);
    free(output->path);
    free(output->temporary);
    *output = (struct output){0};
}

static bool open_file(struct output *output, const char *path, bool replaces)
{
    *output = (struct output){.path = format_text("%s", path)};
    if (replaces) {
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

bool output_open(struct output *output, const char *path)
{
    *output = (struct output){.stream = stdout};
    if (!path || strcmp(path, "-") == 0)
        return true;
    /* Renaming over a link or a device, such as /dev/stdout, would replace it. */
    struct stat status;
    return open_file(output, path, lstat(path, &status) != 0 || S_ISREG(status.st_mode));
}

bool output_replace(struct output *output, const char *path)
{
    return open_file(output, path, true);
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

bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool make_writable_folder(const char *path)
{
    char inside[PATH_MAX];
    errno = ENOENT;
    return *path && make_folders(path) && format_path(inside, "%s/", path) &&
           access(inside, W_OK | X_OK) == 0;
}

bool folder_has_recording(const char *folder)
{
    static const char *const names[] = {ARCHIVE_NAME, ARCHIVE_NAME ".otf2", JOURNAL_FOLDER};
    bool found = false;
    for (size_t i = 0; !found && i < sizeof names / sizeof *names; i++) {
        char *path = format_text("%s/%s", folder, names[i]);
        found = access(path, F_OK) == 0;
        free(path);
    }
    return found;
}
