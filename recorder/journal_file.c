#include "recorder/journal_file.h"

#include "common/files.h"
#include "common/journal/blocks.h"
#include "recorder/callpath/hazards.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

/* The open block has no checksum, so blocks are small. */
enum { ZEROS_AT_ONCE = 4 << 20, BLOCK_SIZE = 4 << 10 };

struct mapping {
    unsigned char *_Atomic bytes;
    _Atomic size_t size;
};

/* Never freed, since a signal handler walks the list. State and buffer are mapped apart, so that the buffer
 * can move. */
struct mapped_file {
    struct mapped_file *next;
    struct mapping state, buffer;
    struct stream stream;
    uint64_t stored; /* bytes behind the buffer */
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

static void set_due(struct journal_file *file)
{
    file->due = file->end - file->block > BLOCK_SIZE + ROOM_BETWEEN_CALLS ? file->block + BLOCK_SIZE
                                                                          : file->end - ROOM_BETWEEN_CALLS;
}

static struct block_header header_of(const struct journal_file *file)
{
    return (struct block_header){.mark = BLOCK_MARK,
                                 .stream = file->mapped->stream,
                                 .buffered = (uint64_t)(file->cursor - file->block),
                                 .start_time = file->block_time,
                                 .last_time = file->time};
}

static void open_block(struct journal_file *file, unsigned char *at)
{
    file->block = file->cursor = at;
    file->block_time = file->time;
    const struct block_header header = header_of(file);
    file->cursor = mempcpy(at, &header, sizeof header);
    set_due(file);
}

void journal_file_end_block(struct journal_file *file)
{
    if (file->mapped->closed || file->end - file->cursor < ROOM_BETWEEN_CALLS)
        return;
    block_close(file->block, file->cursor, header_of(file));
    open_block(file, file->cursor);
}

void journal_file_rewind(struct journal_file *file)
{
    file->time = 0;
    if (!file->mapped->closed)
        open_block(file, file->buffer);
}

uint64_t journal_file_stored(const struct journal_file *file)
{
    return file->mapped->stored;
}

void *journal_file_create(struct journal_file *file, const char *path, struct stream stream,
                          size_t state_size, size_t buffer_size)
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
    mapped->stream = stream;
    *file = (struct journal_file){
        .buffer = buffer, .end = buffer + buffer_size, .head = (void *)mapped->state.bytes, .mapped = mapped};
    open_block(file, buffer);
    *file->head =
        (struct journal_head){.version = JOURNAL_VERSION, .buffer_at = buffer_at, .buffer_size = buffer_size};
    memcpy(file->head->magic, JOURNAL_MAGIC, sizeof file->head->magic);
    return file->head;
}

bool journal_file_create_closed(struct journal_file *file)
{
    *file = (struct journal_file){.mapped = calloc(1, sizeof *file->mapped + 1)};
    if (file->mapped)
        journal_file_close(file);
    return file->mapped;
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
    file->block = buffer + (file->block - file->buffer);
    file->buffer = buffer;
    file->end = buffer + buffer_size;
    set_due(file);
    file->head->buffer_size = buffer_size;
    return true;
}

/* After a fault, the buffer may hold anything. */
static bool join_blocks(const struct journal_file *file, byte_vector *joined)
{
    struct block_joiner joiner = {0};
    struct block block;
    bool done = true;
    for (const unsigned char *at = file->buffer; done && at < file->cursor; at += block.header.size) {
        memcpy(&block.header, at, sizeof block.header);
        block.bytes = at + sizeof block.header;
        block.size = block.header.size - sizeof block.header;
        done = block.header.size >= sizeof block.header && block.header.size <= file->cursor - at &&
               joiner_add(&joiner, &block, joined);
    }
    return joiner_finish(&joiner, joined) && done;
}

static bool append(struct mapped_file *mapped, const unsigned char *bytes, size_t size)
{
    const uint64_t length = mapped->state.size + mapped->buffer.size + mapped->stored;
    const int descriptor = open_for_appending(mapped, length);
    if (descriptor < 0)
        return false;
    const struct held_signal was_held = hold_file_size_signal();
    const bool written = write_at(descriptor, bytes, size, length);
    release_file_size_signal(was_held);
    if (close(descriptor) != 0 || !written)
        return false;
    mapped->stored += size;
    return true;
}

bool journal_file_spill(struct journal_file *file, size_t room, bool compress)
{
    journal_file_commit(file);
    block_close(file->block, file->cursor, header_of(file));
    byte_vector joined = {0};
    const bool written =
        compress && file->mapped->stream.thread != ID_NONE && !stack_hazards() && join_blocks(file, &joined)
            ? append(file->mapped, joined.at, joined.count)
            : append(file->mapped, file->buffer, (size_t)(file->cursor - file->buffer));
    const int error = errno;
    if (joined.at)
        free(joined.at);
    errno = error;
    if (!written)
        return false;
    __atomic_store_n(&file->head->spilled, file->head->written, __ATOMIC_SEQ_CST);
    file->end = file->buffer + room;
    open_block(file, file->buffer);
    return true;
}

void journal_file_close(struct journal_file *file)
{
    struct mapped_file *mapped = file->mapped;
    mapped->closed = true;
    file->cursor = file->buffer = file->block = file->due = mapped->nowhere;
    file->end = mapped->nowhere + sizeof mapped->nowhere;
    file->head = &mapped->no_head;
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
