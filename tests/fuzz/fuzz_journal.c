/* Converts the journal of one rank with one thread. The input is four parts, each after its size in two
 * bytes: the start of the rank's state, its records, and the same for the thread. The states follow a sound
 * head, so that mutations reach the records; the first byte may ask for the head to be overwritten too. */
#include "common/files.h"
#include "common/journal/layout.h"
#include "common/otf2/convert.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANK_COUNT = 4, BUFFER_SIZE = 256, RAW_HEAD = 0xff };

struct part {
    const uint8_t *bytes;
    size_t size;
};

static char folder[PATH_MAX];

static struct part take_part(struct part *input)
{
    if (input->size < 2)
        return (struct part){input->bytes, 0};
    const size_t wanted = input->bytes[0] | (size_t)input->bytes[1] << 8;
    const struct part part = {input->bytes + 2, wanted < input->size - 2 ? wanted : input->size - 2};
    *input = (struct part){part.bytes + part.size, input->size - 2 - part.size};
    return part;
}

static void write_file(const char *path, size_t state_size, struct part *input, bool raw_head)
{
    const struct part state = take_part(input), records = take_part(input);
    const size_t spilled = records.size / BUFFER_SIZE * BUFFER_SIZE;
    struct journal_head head = {"", JOURNAL_WITHOUT_BLOCKS, state_size, BUFFER_SIZE, spilled, records.size};
    memcpy(head.magic, JOURNAL_MAGIC, sizeof head.magic);
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (descriptor < 0 || ftruncate(descriptor, (off_t)(state_size + BUFFER_SIZE)) != 0)
        abort();
    write_at(descriptor, &head, sizeof head, 0);
    write_at(descriptor, state.bytes, state.size,
             raw_head ? offsetof(struct journal_head, buffer_at) : sizeof head);
    write_at(descriptor, records.bytes + spilled, records.size - spilled, state_size);
    write_at(descriptor, records.bytes, spilled, state_size + BUFFER_SIZE);
    /* Each thread costs two files, and nothing new is learned from thousands of missing ones. */
    if (state_size == sizeof(struct rank_state))
        write_at(descriptor, &(uint32_t){1 + records.size % 2}, sizeof(uint32_t),
                 offsetof(struct rank_state, threads));
    close(descriptor);
}

static void clean_up(void)
{
    char path[PATH_MAX];
    format_path(path, "%s/traces", folder);
    remove_flat_folder(path);
    remove_flat_folder(folder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    if (!folder[0]) {
        format_path(folder, "%s/fuzz-journal-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
        if (!mkdtemp(folder))
            abort();
        atexit(clean_up);
    }
    char path[PATH_MAX];
    struct part input = {data + 1, size - 1};
    format_path(path, RANK_FILE, folder, 0);
    write_file(path, sizeof(struct rank_state), &input, data[0] == RAW_HEAD - 1);
    format_path(path, THREAD_FILE, folder, 0, 0);
    write_file(path, sizeof(struct thread_state), &input, data[0] == RAW_HEAD);

    /* No journal may make libotf2 fail. */
    static struct journal_files files = {.rank_count = RANK_COUNT};
    format_path(files.folders[0], "%s", folder);
    struct failure failure = {0};
    if (!journal_convert(&(struct conversion){&files, folder, false}, &(bool){0}, &failure) &&
        !strstr(failure.text, "no rank left"))
        abort();
    return 0;
}
