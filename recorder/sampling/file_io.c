#include "recorder/sampling/file_io.h"

#include "recorder/base/peek.h"
#include "recorder/define.h"
#include "recorder/sampling/sampler.h"

#include <errno.h>
#include <string.h>

/* A file below both limits is counted without its name. Calls are joined across gaps below the share of a
 * period. */
enum { NOTABLE_BYTES = 64 << 10, NOTABLE_SHARE = 16, JOINED_SHARE = 64, MAX_FILE_NAMES = 4096 };

_Atomic uint64_t io_period;
static struct string_table file_names;

void name_descriptor(int descriptor, char name[FILE_NAME_SIZE])
{
    static const char *const standard[] = {"standard input", "standard output", "standard error"};
    const int saved_errno = errno;
    char path[32] = "/proc/self/fd/", *end = path + strlen(path);
    for (int left = descriptor; left >= 10; left /= 10)
        end++;
    for (int left = descriptor; descriptor >= 0 && *end != '/'; left /= 10)
        *end-- = (char)('0' + left % 10);
    const ssize_t length = readlink(path, name, FILE_NAME_SIZE - 1);
    name[length > 0 ? length : 0] = '\0';
    /* A launcher's pipes and terminals have names that say nothing. */
    if (descriptor >= 0 && descriptor <= STDERR_FILENO &&
        (name[0] != '/' || strncmp(name, "/dev/pts/", 9) == 0))
        memcpy(name, standard[descriptor], strlen(standard[descriptor]) + 1);
    errno = saved_errno;
}

static bool is_notable(const struct open_file *file)
{
    return file->ticks >= io_period / NOTABLE_SHARE ||
           file->counts[IO_BYTES_READ] + file->counts[IO_BYTES_WRITTEN] >= NOTABLE_BYTES;
}

/* Takes the file's counts into the queue's next entry, which is not yet published. NULL when there is no
 * room. */
static struct queued_io *queue_counts(struct thread_io *io, struct open_file *file, const char *name)
{
    if (io->queued - io->taken == QUEUED_IO)
        return NULL;
    struct queued_io *entry = &io->queue[io->queued % QUEUED_IO];
    entry->first_time = file->last_use;
    entry->sample_count = 0;
    memcpy(entry->counts, file->counts, sizeof entry->counts);
    memset(file->counts, 0, sizeof file->counts);
    if (name)
        *(char *)mempcpy(entry->name, name, strnlen(name, FILE_NAME_SIZE - 1)) = '\0';
    else
        name_descriptor(file->descriptor, entry->name);
    return entry;
}

static void forget_file(struct thread_io *io, struct open_file *file, const char *name, bool wants_name)
{
    const bool has_counts = file->counts[IO_READS] || file->counts[IO_WRITES];
    if (has_counts && wants_name && queue_counts(io, file, name))
        io->queued++;
    for (size_t i = 0; i < IO_COUNTS; i++)
        io->unnamed.counts[i] += file->counts[i];
    io->unnamed.last_use = has_counts ? file->last_use : io->unnamed.last_use;
    *file = (struct open_file){0};
}

static struct open_file *count_call(struct thread_io *io, int descriptor, enum io_direction direction,
                                    uint64_t bytes)
{
    struct open_file *file = &io->files[(unsigned)descriptor % OPEN_FILES];
    if (UNLIKELY(file->descriptor != descriptor || !file->last_use)) {
        forget_file(io, file, NULL, is_notable(file));
        *file = (struct open_file){.descriptor = descriptor, .last_use = clock_now()};
    }
    if (direction != IO_NEITHER) {
        file->counts[direction] += bytes;
        file->counts[direction + 1]++;
    }
    return file;
}

void io_count(struct thread_io *io, int descriptor, enum io_direction direction, uint64_t bytes)
{
    count_call(io, descriptor, direction, bytes);
}

static void add_span(struct thread_io *io, uint64_t begin, uint64_t end, uint64_t period)
{
    const uint32_t count = atomic_load_explicit(&io->span_count, memory_order_relaxed);
    const bool joins =
        count && begin - atomic_load_explicit(&io->spans[(count - 1) % IO_SPANS].end, memory_order_relaxed) <
                     period / JOINED_SHARE;
    if (!joins)
        atomic_store_explicit(&io->spans[count % IO_SPANS].begin, begin, memory_order_relaxed);
    atomic_store_explicit(&io->spans[(count - joins) % IO_SPANS].end, end, memory_order_release);
    atomic_store_explicit(&io->span_count, count + !joins, memory_order_release);
}

static void leave_snapshot(struct thread_io *io, struct open_file *file, const struct io_call *call,
                           uint64_t period)
{
    struct queued_io *entry = queue_counts(io, file, call->name);
    if (entry) {
        const int saved_errno = errno;
        const uintptr_t frame = (uintptr_t)call->wrapper_frame, top = frame + 2 * sizeof frame;
        entry->first_time -= io->credit - period;
        entry->sample_count = io->credit / period;
        entry->snapshot = (struct snapshot){{stack_word(frame + sizeof frame), top, stack_word(frame)},
                                            entry->stack,
                                            peek_memory(entry->stack, top, sizeof entry->stack)};
        python_note_stack(io->python_state, &entry->python);
        io->queued++;
        errno = saved_errno;
    }
    io->credit %= period;
}

void io_end(struct thread_io *io, const struct io_call *call)
{
    const uint64_t begin = atomic_load_explicit(&io->since, memory_order_relaxed), end = clock_now();
    const uint64_t period = atomic_load_explicit(&io_period, memory_order_relaxed);
    if (begin && period && end >= begin) {
        struct open_file *file = count_call(io, call->descriptor, call->direction, call->bytes);
        file->ticks += end - begin;
        file->last_use = end;
        add_span(io, begin, end, period);
        io->credit += end - begin;
        if (UNLIKELY(io->credit >= period))
            leave_snapshot(io, file, call, period);
        if (call->name)
            forget_file(io, file, call->name, is_notable(file));
    }
    atomic_store_explicit(&io->since, 0, memory_order_release);
}

/* Closing a written file may be the slowest call of all. */
void io_name_closing(const struct thread_io *io, int descriptor, char name[FILE_NAME_SIZE])
{
    const struct open_file *file = &io->files[(unsigned)descriptor % OPEN_FILES];
    name[0] = '\0';
    if (file->descriptor == descriptor && (is_notable(file) || file->counts[IO_WRITES]))
        name_descriptor(descriptor, name);
}

void io_finish(struct thread_io *io)
{
    for (struct open_file *file = io->files; file < io->files + OPEN_FILES; file++)
        forget_file(io, file, NULL, true);
    if ((io->unnamed.counts[IO_READS] || io->unnamed.counts[IO_WRITES]) && queue_counts(io, &io->unnamed, ""))
        io->queued++;
}

bool was_in_file_call(const struct thread_io *io, uint64_t time)
{
    const uint64_t since = io->since;
    const uint32_t count = io->span_count;
    for (uint32_t back = 1;
         back <= count && back < IO_SPANS && io->spans[(count - back) % IO_SPANS].end >= time; back++)
        if (io->spans[(count - back) % IO_SPANS].begin <= time)
            return true;
    return since && since <= time;
}

uint32_t define_file_name(const char *name)
{
    const bool is_known = string_table_find_bytes(&file_names, name, strlen(name)) != ID_NONE;
    return *name && (is_known || (file_names.strings.count < MAX_FILE_NAMES &&
                                  string_table_add(&file_names, name) != ID_NONE))
               ? define_string(name)
               : ID_NONE;
}

void file_names_free(void)
{
    string_table_free(&file_names);
}

void take_queued_io(struct thread_io *io, uint32_t location)
{
    static struct observation seen;
    for (; io->taken != io->queued; io->taken++) {
        const struct queued_io *entry = &io->queue[io->taken % QUEUED_IO];
        struct sample *sample = &seen.sample;
        *sample = sample_at(entry->first_time, REASON_IO);
        if (entry->sample_count)
            observe(NULL, &entry->snapshot, &entry->python, &seen);
        else
            sample->ticks = 0;
        sample->subject = define_file_name(entry->name);
        memcpy(sample->counts, entry->counts, sizeof sample->counts);
        log_sample(location, sample);
        memset(sample->counts, 0, sizeof sample->counts);
        for (uint64_t i = 1; i < entry->sample_count; i++) {
            sample->time += sampler.period;
            log_sample(location, sample);
        }
    }
}
