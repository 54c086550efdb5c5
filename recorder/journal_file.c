#include "recorder/journal_file.h"

#include "common/journal/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096 };

/* Real zeros reserve the space on every file system, so that a full disk cannot raise SIGBUS later. */
static void *map_reserved(int descriptor, size_t size)
{
    void *zeros = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (zeros == MAP_FAILED)
        return NULL;
    const bool was_held = hold_file_size_signal();
    const bool reserved = write_at(descriptor, zeros, size, 0);
    release_file_size_signal(was_held);
    munmap(zeros, size);
    void *mapping =
        reserved ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0) : MAP_FAILED;
    if (mapping == MAP_FAILED)
        return NULL;
    /* The mapping holds the lock, which a forked child must not keep alive. */
    flock(descriptor, LOCK_EX | LOCK_NB);
    madvise(mapping, size, MADV_DONTFORK);
#ifdef MADV_POPULATE_WRITE
    madvise(mapping, size, MADV_POPULATE_WRITE);
#endif
    return mapping;
}

void *journal_file_create(struct journal_file *file, const char *path, size_t state_size, size_t buffer_size)
{
    const size_t buffer_at = (state_size + PAGE - 1) / PAGE * PAGE;
    buffer_size = buffer_size < JOURNAL_BUFFER_LEAST ? JOURNAL_BUFFER_LEAST : buffer_size / PAGE * PAGE;
    const int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return NULL;
    char *kept_path = strdup(path);
    unsigned char *mapping = kept_path ? map_reserved(descriptor, buffer_at + buffer_size) : NULL;
    const int error = errno;
    close(descriptor);
    if (!mapping) {
        unlink(path);
        free(kept_path);
        errno = error;
        return NULL;
    }
    unsigned char *buffer = mapping + buffer_at;
    *file = (struct journal_file){buffer, buffer, buffer + buffer_size, (void *)mapping, kept_path, false};
    *file->head =
        (struct journal_head){.version = JOURNAL_VERSION, .buffer_at = buffer_at, .buffer_size = buffer_size};
    memcpy(file->head->magic, JOURNAL_MAGIC, sizeof file->head->magic);
    return mapping;
}

/* The file is opened anew each time, since programs close or reuse descriptors that they do not know. */
static bool append_buffer(const struct journal_file *file)
{
    const struct journal_head *head = file->head;
    const int descriptor = open(file->path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    const bool was_held = hold_file_size_signal();
    const bool written = write_at(descriptor, file->buffer, (size_t)(file->cursor - file->buffer),
                                  head->buffer_at + head->buffer_size + head->spilled);
    release_file_size_signal(was_held);
    return close(descriptor) == 0 && written;
}

bool journal_file_spill(struct journal_file *file)
{
    static unsigned char nowhere[JOURNAL_BUFFER_LEAST];
    static struct journal_head no_head;
    journal_file_commit(file);
    if (!file->failed && append_buffer(file)) {
        __atomic_store_n(&file->head->spilled, file->head->written, __ATOMIC_SEQ_CST);
        file->cursor = file->buffer;
        return true;
    }
    *file = (struct journal_file){nowhere, nowhere, nowhere + sizeof nowhere, &no_head, file->path, true};
    return false;
}

void journal_file_sync(struct journal_head *head)
{
    msync(head, head->buffer_at + head->buffer_size, MS_SYNC);
}
