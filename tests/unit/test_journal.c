/* Converts journals that are written here without checksums, whole and damaged. */
#include "common/archive_names.h"
#include "common/files.h"
#include "common/journal/definitions.h"
#include "common/journal/rank.h"
#include "common/journal/record_reader.h"
#include "common/otf2/recovery.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "run/" JOURNAL_FOLDER

enum { RANKS = 2, SENDS = 200, BUFFER_SIZE = 512, CORRUPTIONS = 150 };
#define CALL_SIZE ((size_t)18) /* of the records of one of the first sends */

enum { NAME, REGION, GROUP, COMM };

static unsigned char records[1 << 16], *cursor;

#define PUT(kind, ticks, ...)                                                     \
    (cursor = encode_record(cursor, kind, ticks, (const uint64_t[]){__VA_ARGS__}, \
                            sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)))

static void put_definition(struct definition d, const void *bytes, size_t size)
{
    unsigned char *start = cursor;
    PUT(RANK_DEFINITION, 0, d.kind, d.references[0], d.references[1], d.references[2], d.references[3],
        d.numbers[0], d.numbers[1], d.numbers[2], d.numbers[3], size);
    start[1] |= RECORD_HAS_BYTES;
    cursor = mempcpy(cursor, bytes, size);
}

/* Whole buffers count as spilled, so records straddle the two parts of the file. */
static void write_file(const char *path, void *state, size_t state_size)
{
    const size_t size = (size_t)(cursor - records), spilled = size / BUFFER_SIZE * BUFFER_SIZE;
    struct journal_head head = {"", JOURNAL_WITHOUT_BLOCKS, state_size, BUFFER_SIZE, spilled, size};
    memcpy(head.magic, JOURNAL_MAGIC, sizeof head.magic);
    memcpy(state, &head, sizeof head);
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    ck_assert(write_at(descriptor, state, state_size, 0));
    ck_assert(write_at(descriptor, records + spilled, size - spilled, state_size));
    ck_assert(write_at(descriptor, records, spilled, state_size + BUFFER_SIZE));
    close(descriptor);
    cursor = records;
}

/* Each rank has sent SENDS messages, and is stuck in one more send. */
static void write_rank(uint32_t rank)
{
    char path[PATH_MAX];
    cursor = records;
    put_definition((struct definition){.kind = DEFINE_STRING}, "MPI_Send", strlen("MPI_Send"));
    put_definition((struct definition){DEFINE_REGION, {NAME, ID_NONE}, {0, OTF2_PARADIGM_MPI}}, "", 0);
    put_definition((struct definition){.kind = DEFINE_GROUP}, &(struct rank_run){0, 1, RANKS},
                   sizeof(struct rank_run));
    put_definition((struct definition){DEFINE_COMM, {NAME, GROUP, ID_NONE, ID_NONE}, {0}}, "", 0);
    struct rank_state state = {
        .rank = rank, .rank_count = RANKS, .threads = 1, .start = {1, 1}, .latest = {{900000, 900000}}};
    format_path(path, RANK_FILE, FOLDER, rank);
    write_file(path, &state, sizeof state);

    for (uint64_t i = 0; i < SENDS; i++) {
        PUT(EVENT_ENTER, 1000, REGION, 0);
        PUT(EVENT_SEND, 0, !rank, COMM, i, 8);
        PUT(EVENT_LEAVE, 500, REGION);
    }
    static struct thread_state thread = {
        .enter = 800000, .region = REGION, .callpath = ID_NONE, .recorded = true, .intent_count = 1};
    thread.intents[0] = (struct operation){OPERATION_SEND, COMM, !rank, 5, 8};
    format_path(path, THREAD_FILE, FOLDER, rank, 0);
    write_file(path, &thread, sizeof thread);
}

static void write_journal(void)
{
    remove_flat_folder(FOLDER);
    ck_assert(make_folders(FOLDER));
    ck_assert(job_file_write(FOLDER, &(struct job_file){.rank_count = RANKS}));
    for (uint32_t rank = 0; rank < RANKS; rank++)
        write_rank(rank);
}

static bool convert(struct failure *failure)
{
    static struct journal_files files;
    return journal_locate("run", &(struct job_file){0}, &files, failure) &&
           journal_convert(&(struct conversion){&files, "scratch", false}, &(bool){0}, failure);
}

/* The number of a rank's events, which libotf2 must read without an error. */
static uint64_t events_of(const char *anchor, uint32_t rank)
{
    uint64_t definitions, events;
    OTF2_Reader *reader = OTF2_Reader_Open(anchor);
    ck_assert_ptr_nonnull(reader);
    OTF2_Reader_SetSerialCollectiveCallbacks(reader);
    ck_assert(
        !OTF2_Reader_ReadAllGlobalDefinitions(reader, OTF2_Reader_GetGlobalDefReader(reader), &definitions));
    OTF2_Reader_SelectLocation(reader, rank);
    OTF2_Reader_OpenEvtFiles(reader);
    ck_assert(!OTF2_Reader_ReadAllLocalEvents(reader, OTF2_Reader_GetEvtReader(reader, rank), &events));
    OTF2_Reader_Close(reader);
    return events;
}

/* Enter, MpiSend and Leave for each; the unfinished one also has a note. */
enum { EVENTS = 3 * (SENDS + 1) + 1 };

TEST(conversion_leaves_the_journal_and_recovery_replaces_it)
{
    struct failure failure = {0};
    write_journal();
    ck_assert(convert(&failure));
    ck_assert_uint_eq(events_of("scratch/traces.otf2", 1), EVENTS);
    ck_assert(holds_only_journal("run"));
    ck_assert(journal_recover("run", false, &failure));
    ck_assert_uint_eq(events_of("run/traces.otf2", 0), EVENTS);
    ck_assert_int_ne(access(FOLDER, F_OK), 0);
}

TEST(a_cut_file_keeps_its_whole_calls_and_a_missing_rank_is_empty)
{
    struct failure failure = {0};
    write_journal();
    ck_assert(
        !truncate(FOLDER "/0.0.thread", sizeof(struct thread_state) + BUFFER_SIZE + 10 * CALL_SIZE + 3));
    ck_assert(!unlink(FOLDER "/1.rank"));
    ck_assert(journal_recover("run", false, &failure));
    ck_assert_uint_eq(events_of("run/traces.otf2", 0), 30);
    ck_assert_uint_eq(events_of("run/traces.otf2", 1), 0);
    ck_assert(!access(FOLDER "/0.0.thread", F_OK));
}

/* What libotf2 had open when a write failed is abandoned on purpose; see common/otf2/guard.h. */
static bool recover_and_abandon(struct failure *failure)
{
#ifdef __SANITIZE_ADDRESS__
    __lsan_disable();
#endif
    const bool recovered = journal_recover("run", false, failure);
#ifdef __SANITIZE_ADDRESS__
    __lsan_enable();
#endif
    return recovered;
}

TEST(a_failed_write_keeps_the_journal_and_leaves_no_archive)
{
    struct failure failure = {0};
    struct rlimit before;
    write_journal();
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max});
    const bool recovered = recover_and_abandon(&failure);
    setrlimit(RLIMIT_FSIZE, &before);
    ck_assert(!recovered);
    ck_assert_str_ne(failure.text, "");
    ck_assert_int_ne(access("run/traces", F_OK), 0);
    ck_assert(journal_recover("run", false, &(struct failure){0}));
    ck_assert_uint_eq(events_of("run/traces.otf2", 1), EVENTS);
}

static const struct {
    const char *text, *message;
} bad_job_files[] = {
    {"", "damaged"},
    {"version 3\n", "has version 3"},
    {"version 1\nranks 0\ncompress 0\nid 1\ntmpdir \n", "damaged"},
    {"version 1\nranks 2\ncompress 0\nid 1", "damaged"},
    {"version 1\nranks 99999999999\ncompress 0\nid 1\ntmpdir \n", "the limit is"},
    {"version 1\nranks 3\ncompress 0\nid 1\ntmpdir \n", "no rank left"},
};

LOOP_TEST(a_bad_job_file_is_named, LENGTH_OF(bad_job_files))
{
    struct failure failure = {0};
    write_journal();
    FILE *file = fopen(FOLDER "/job", "w");
    fputs(bad_job_files[iteration].text, file);
    fclose(file);
    ck_assert(!journal_recover("run", false, &failure));
    ck_assert_msg(strstr(failure.text, bad_job_files[iteration].message), "%s", failure.text);
}

static void corrupt(const char *path, size_t state_size, unsigned *seed)
{
    struct stat status;
    const int descriptor = open(path, O_WRONLY);
    ck_assert(!fstat(descriptor, &status));
    for (int count = 1 + rand_r(seed) % 4; count--;) {
        /* Most of a thread's state is unused requests, so aim at its start or at the records. */
        const size_t at = rand_r(seed) % 2
                              ? rand_r(seed) % sizeof(struct rank_state)
                              : state_size + rand_r(seed) % ((size_t)status.st_size - state_size);
        /* The high bytes of the number of threads would only make the test slow. */
        if (at / 4 != offsetof(struct rank_state, threads) / 4)
            write_at(descriptor, &(unsigned char){(unsigned char)rand_r(seed)}, 1, at);
    }
    if (rand_r(seed) % 8 == 0)
        ck_assert(!ftruncate(descriptor, rand_r(seed) % status.st_size));
    close(descriptor);
}

TEST(corruption_of_one_rank_gives_a_valid_archive_with_all_of_the_other)
{
    for (unsigned round = 0; round < CORRUPTIONS; round++) {
        unsigned seed = round;
        struct failure failure = {0};
        write_journal();
        if (round % 2)
            corrupt(FOLDER "/0.rank", sizeof(struct rank_state), &seed);
        else
            corrupt(FOLDER "/0.0.thread", sizeof(struct thread_state), &seed);
        ck_assert_msg(convert(&failure), "round %u: %s", round, failure.text);
        events_of("scratch/traces.otf2", 0);
        ck_assert_uint_eq(events_of("scratch/traces.otf2", 1), EVENTS);
    }
}

TEST(a_killed_rank_on_a_slower_clock_gets_a_second_offset_from_its_rate)
{
    const struct traced_rank rank = {.state = {.own_clock = true,
                                               .offset_count = 1,
                                               .start = {1000, 0},
                                               .latest = {{3000, 1000}},
                                               .offsets = {{1000, 500, 0}}}};
    struct clock_offset offsets[2];
    rank_clock_offsets(&rank, 3e9, offsets);
    ck_assert_uint_eq(corrected_time(offsets, 1000), 1500);
    ck_assert_uint_eq(corrected_time(offsets, 3000), 4500);
}
