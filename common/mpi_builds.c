#include "common/mpi_builds.h"

#include "common/files.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int newest_first(const void *one, const void *other)
{
    return strverscmp(other, one);
}

struct mpi_builds find_mpi_builds(const char *folder, const char *prefix, const char *start,
                                  const char *suffix)
{
    struct mpi_builds builds = {0};
    char pattern[PATH_MAX];
    format_path(pattern, "%s%s*([-.]+([0-9]))%s", prefix, *start ? start : "+([!-])", suffix);
    DIR *files = opendir(folder);
    for (const struct dirent *file; files && builds.count < MAX_MPI_BUILDS && (file = readdir(files));)
        if (fnmatch(pattern, file->d_name, FNM_EXTMATCH) == 0)
            snprintf(builds.names[builds.count++], MPI_BUILD_NAME_SIZE, "%.*s",
                     (int)(strlen(file->d_name) - strlen(prefix) - strlen(suffix)),
                     file->d_name + strlen(prefix));
    if (files)
        closedir(files);
    qsort(builds.names, builds.count, sizeof *builds.names, newest_first);
    return builds;
}
