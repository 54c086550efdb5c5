#include "recorder/journal_file.h"

#include "common/files.h"
#include "common/journal/records.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ZEROS_AT_ONCE = 4 << 20 };

struct mapping {
    unsigned char *_Atomic bytes;
    _Atomic size_t size;
};

/* Never freed, since a signal handler walks the list. State and buffer are mapped apart, so that the buffer
 * can move. */
struct mapped_file {
    struct mapped_file *next;
    struct mapping state, buffer;
    atomic_bool closed;
    struct journal_head no_head;
    unsigned char nowhere[MAX_RECORD_SIZE];
    char path[];
};

static struct mapped_file *_Atomic all_files;

static size_t whole_pages(size_t size)
{
    const size_t page = (size_t)getpagesize();
    return (size + page - 1) / page * page;
}

/* Real zeros reserve the space on most file systems, so that a full disk shows here, and not as a fault. */
static bool reserve(int descriptor, size_t from, size_t to)
{
    const size_t piece = to - from < ZEROS_AT_ONCE ? to - from : ZEROS_AT_ONCE;
    void *zeros = mmap(NULL, piece, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (zeros == MAP_FAILED)
        return false;
    const struct held_signal was_held = hold_file_size_signal();
    while (from < to && write_at(descriptor, zeros, to - from < piece ? to - from : piece, from))
        from += piece;
    release_file_size_signal(was_held);
    munmap(zeros, piece);
    return from >= to;
}

static void populate(const struct mapping *mapping)
{
#ifdef MADV_POPULATE_WRITE
    madvise(mapping->bytes, mapping->size, MADV_POPULATE_WRITE);
#else
    (void)mapping;
#endif
}

static bool map(struct mapping *mapping, int descriptor, size_t offset, size_t size)
{
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)offset);
    if (bytes == MAP_FAILED)
        return false;
    /* The mapping holds the file's lock, which a forked child must not keep alive. */
    madvise(bytes, size, MADV_DONTFORK);
    mapping->bytes = bytes;
    mapping->size = size;
    return true;
}

static void unmap(struct mapping *mapping)
{
    const size_t size = atomic_exchange(&mapping->size, 0);
    if (size)
        munmap(mapping->bytes, size);
}

void *journal_file_create(struct journal_file *file, const char *path, size_t state_size, size_t buffer_size)
{
    const size_t buffer_at = whole_pages(state_size);
    const int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return NULL;
    flock(descriptor, LOCK_EX | LOCK_NB);
    struct mapped_file *mapped = calloc(1, sizeof *mapped + strlen(path) + 1);
    const bool made = mapped && reserve(descriptor, 0, buffer_at + buffer_size) &&
                      map(&mapped->state, descriptor, 0, buffer_at) &&
                      map(&mapped->buffer, descriptor, buffer_at, buffer_size);
    const int error = errno;
    close(descriptor);
    if (!made) {
        unlink(path);
        if (mapped)
            unmap(&mapped->state);
        free(mapped);
        errno = error;
        return NULL;
    }
    memcpy(mapped->path, path, strlen(path) + 1);
    for (mapped->next = all_files; !atomic_compare_exchange_weak(&all_files, &mapped->next, mapped);)
        continue;
    populate(&mapped->buffer);

    unsigned char *buffer = mapped->buffer.bytes;
    *file = (struct journal_file){buffer, buffer, buffer + buffer_size, (void *)mapped->state.bytes, mapped};
    *file->head =
        (struct journal_head){.version = JOURNAL_VERSION, .buffer_at = buffer_at, .buffer_size = buffer_size};
    memcpy(file->head->magic, JOURNAL_MAGIC, sizeof file->head->magic);
    return file->head;
}

const char *journal_file_path(const struct journal_file *file)
{
    return file->mapped->path;
}

size_t journal_file_buffer_size(const struct journal_file *file)
{
    return file->mapped->buffer.size;
}

/* The file is opened anew each time, since programs close or reuse descriptors that they do not know. One
 * that is shorter than it was left would get a hole. */
static int open_for_appending(const struct mapped_file *mapped, uint64_t length)
{
    const int descriptor = open(mapped->path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0 || lseek(descriptor, 0, SEEK_END) >= (off_t)length)
        return descriptor;
    close(descriptor);
    errno = ESTALE;
    return -1;
}

bool journal_file_grow(struct journal_file *file, size_t buffer_size)
{
    struct mapped_file *mapped = file->mapped;
    const size_t at = mapped->state.size, size = mapped->buffer.size;
    const int descriptor = open_for_appending(mapped, at + size);
    if (descriptor < 0)
        return false;
    const bool reserved = reserve(descriptor, at + size, at + buffer_size);
    if (close(descriptor) != 0 || !reserved)
        return false;
    mapped->buffer.size = 0;
    unsigned char *buffer = mremap(file->buffer, size, buffer_size, MREMAP_MAYMOVE);
    if (buffer == MAP_FAILED) {
        mapped->buffer.size = size;
        return false;
    }
    mapped->buffer.bytes = buffer;
    mapped->buffer.size = buffer_size;
    populate(&mapped->buffer);
    file->cursor = buffer + (file->cursor - file->buffer);
    file->buffer = buffer;
    file->end = buffer + buffer_size;
    file->head->buffer_size = buffer_size;
    return true;
}

bool journal_file_spill(struct journal_file *file, size_t room)
{
    const struct mapped_file *mapped = file->mapped;
    journal_file_commit(file);
    const uint64_t length = mapped->state.size + mapped->buffer.size + file->head->spilled;
    const int descriptor = open_for_appending(mapped, length);
    if (descriptor < 0)
        return false;
    const struct held_signal was_held = hold_file_size_signal();
    const bool written = write_at(descriptor, file->buffer, (size_t)(file->cursor - file->buffer), length);
    release_file_size_signal(was_held);
    if (close(descriptor) != 0 || !written)
        return false;
    __atomic_store_n(&file->head->spilled, file->head->written, __ATOMIC_SEQ_CST);
    file->cursor = file->buffer;
    file->end = file->buffer + room;
    return true;
}

void journal_file_close(struct journal_file *file)
{
    struct mapped_file *mapped = file->mapped;
    mapped->closed = true;
    *file = (struct journal_file){mapped->nowhere, mapped->nowhere, mapped->nowhere + sizeof mapped->nowhere,
                                  &mapped->no_head, mapped};
    unmap(&mapped->buffer);
}

bool journal_file_is_closed(const struct journal_file *file)
{
    return file->mapped->closed;
}

void journal_file_sync(const char *path)
{
    const int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        fdatasync(descriptor);
        close(descriptor);
    }
}

static bool holds(const struct mapping *mapping, const void *address)
{
    return (uintptr_t)address - (uintptr_t)mapping->bytes < mapping->size;
}

static bool replace_by_memory(const struct mapping *mapping)
{
    return mmap(mapping->bytes, mapping->size, PROT_READ | PROT_WRITE,
                MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED;
}

const char *journal_file_detach(const void *address)
{
    for (struct mapped_file *mapped = all_files; mapped; mapped = mapped->next) {
        /* Only the buffer's own writer faults in it, and only that thread moves it. */
        const bool in_buffer = holds(&mapped->buffer, address);
        if (!in_buffer && !holds(&mapped->state, address))
            continue;
        mapped->closed = true;
        return replace_by_memory(&mapped->state) && (!in_buffer || replace_by_memory(&mapped->buffer))
                   ? mapped->path
                   : NULL;
    }
    return NULL;
}
