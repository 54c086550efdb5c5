#include "common/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_SIZE = 4 << 20 };

bool format_path(char path[PATH_MAX], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    if (length >= 0 && length < PATH_MAX)
        return true;
    path[0] = '\0';
    errno = ENAMETOOLONG;
    return false;
}

bool make_folders(const char *path)
{
    char partial[PATH_MAX];
    if (!format_path(partial, "%s/", path))
        return false;
    for (char *slash = partial; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (access(partial, F_OK) != 0 && mkdir(partial, 0777) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return true;
}

void remove_flat_folder(const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        unlinkat(descriptor, entry->d_name, 0);
    closedir(folder);
    rmdir(path);
}

bool write_at(int descriptor, const void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        const ssize_t put =
            pwrite(descriptor, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (put > 0)
            done += (size_t)put;
        else if (put == 0 || errno != EINTR)
            return false;
    }
    return true;
}

bool copy_bytes(int source, int target, uint64_t offset)
{
    void *bytes = mmap(NULL, COPY_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return false;
    ssize_t got;
    for (uint64_t at = offset;
         (got = read(source, bytes, COPY_SIZE)) > 0 && write_at(target, bytes, got, at);)
        at += (uint64_t)got;
    munmap(bytes, COPY_SIZE);
    return got == 0;
}

bool copy_file(const char *from, const char *scratch, const char *to, bool durable)
{
    const int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return false;
    const struct held_signal was_held = hold_file_size_signal();
    const int target = open(scratch, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool done = target >= 0 && copy_bytes(source, target, 0) && (!durable || fsync(target) == 0);
    done = target >= 0 && close(target) == 0 && done && rename(scratch, to) == 0;
    const int error = errno;
    if (!done)
        unlink(scratch);
    close(source);
    release_file_size_signal(was_held);
    errno = error;
    return done;
}

static sigset_t file_size_signal(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGXFSZ);
    return signals;
}

struct held_signal hold_file_size_signal(void)
{
    const sigset_t signals = file_size_signal();
    sigset_t before, pending;
    pthread_sigmask(SIG_BLOCK, &signals, &before);
    sigpending(&pending);
    return (struct held_signal){sigismember(&before, SIGXFSZ) == 1, sigismember(&pending, SIGXFSZ) == 1};
}

void release_file_size_signal(struct held_signal held)
{
    const int error = errno;
    const sigset_t signals = file_size_signal();
    if (!held.was_pending)
        sigtimedwait(&signals, NULL, &(struct timespec){0});
    if (!held.was_blocked)
        pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    errno = error;
}

size_t read_at(int descriptor, void *bytes, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        const ssize_t got = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            break;
    }
    return done;
}
