#include "common/scratch.h"

#include "common/process_id.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PREFIX ".tarry-"

enum { DEEPEST = 4, TRIES = 5 };

static char current[PATH_MAX];
static volatile sig_atomic_t has_current;

/* Without readdir, which allocates. Others may still be adding files, hence several tries. */
static void remove_at(int parent, const char *name, int depth)
{
    const int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return;
    for (int tries = 0; unlinkat(parent, name, AT_REMOVEDIR) != 0 && errno != ENOENT && tries < TRIES;
         tries++) {
        _Alignas(struct dirent64) char entries[2048];
        lseek(folder, 0, SEEK_SET);
        for (long size; (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;)
            for (const char *at = entries; at < entries + size;
                 at += ((const struct dirent64 *)at)->d_reclen) {
                const char *inner = at + offsetof(struct dirent64, d_name);
                if (strcmp(inner, ".") != 0 && strcmp(inner, "..") != 0 && unlinkat(folder, inner, 0) != 0 &&
                    depth < DEEPEST)
                    remove_at(folder, inner, depth + 1);
            }
    }
    close(folder);
}

void remove_tree(const char *path)
{
    remove_at(AT_FDCWD, path, 1);
}

void unique_word(char word[UNIQUE_WORD_SIZE])
{
    const struct process_id own = process_id_own();
    snprintf(word, UNIQUE_WORD_SIZE, "%" PRIx64 "-%" PRIx64 "-%" PRIx64,
             own.system ? own.system : host_identity(), own.started,
             own.number ? own.number : (uint64_t)getpid());
}

static void remove_abandoned(const char *parent)
{
    DIR *folder = opendir(parent);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        struct process_id owner;
        if (sscanf(entry->d_name, PREFIX "%" SCNx64 "-%" SCNx64 "-%" SCNx64, &owner.system, &owner.started,
                   &owner.number) == 3 &&
            process_state(owner) == PROCESS_ENDED)
            remove_at(dirfd(folder), entry->d_name, 1);
    }
    if (folder)
        closedir(folder);
}

void scratch_share(const char *path)
{
    has_current = false;
    snprintf(current, sizeof current, "%s", path);
    has_current = true;
}

bool scratch_make(const char *parent, char path[PATH_MAX])
{
    char word[UNIQUE_WORD_SIZE];
    remove_abandoned(parent);
    unique_word(word);
    errno = ENAMETOOLONG;
    if (snprintf(path, PATH_MAX, "%s/" PREFIX "%s", parent, word) >= PATH_MAX)
        return false;
    scratch_share(path);
    has_current = mkdir(path, 0700) == 0;
    return has_current;
}

void scratch_remove(void)
{
    if (has_current)
        remove_tree(current);
    has_current = false;
}
