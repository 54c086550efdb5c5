#include "common/packed_layout.h"
#include "common/packed_reader.h"
#include "common/packing.h"
#include "tests/unit/unit.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGE = 2 * PACKED_FRAME_SIZE + 1000 };

static unsigned char original[LARGE];
static unsigned char found[LARGE + 1];
static struct packing outcome;

static void write_plain(size_t size)
{
    unsigned seed = 1;
    for (size_t i = 0; i < size; i++)
        original[i] = (unsigned char)(i % 7 ? i % 13 : (size_t)rand_r(&seed));
    FILE *file = fopen("0.evt", "w");
    ck_assert_uint_eq(fwrite(original, 1, size, file), size);
    ck_assert_int_eq(fclose(file), 0);
}

static void write_packed(size_t size)
{
    write_plain(size);
    ck_assert_msg(pack_file("0.evt", &outcome), "%s", outcome.error);
}

static void change_byte(long at)
{
    FILE *file = fopen("0.evt.zst", "r+");
    fseek(file, at, SEEK_SET);
    const int old = fgetc(file);
    fseek(file, at, SEEK_SET);
    fputc(old ^ 2, file);
    fclose(file);
}

/* Whatever it gives must be the start of the original. */
static size_t read_back(const char *expected_error)
{
    struct packed_reader *reader = packed_reader_open("0.evt");
    size_t size = 0;
    for (size_t step; (step = packed_reader_read(reader, found + size, size ? LARGE + 1 - size : 999));)
        size += step;
    ck_assert_int_eq(memcmp(found, original, size), 0);
    if (expected_error)
        ck_assert_ptr_nonnull(strstr(packed_reader_error(reader), expected_error));
    else
        ck_assert_pstr_eq(packed_reader_error(reader), NULL);
    packed_reader_close(reader);
    return size;
}

static const size_t sizes[] = {0, 1, PACKED_FRAME_SIZE, LARGE};

LOOP_TEST(a_file_survives_the_round_trip, LENGTH_OF(sizes))
{
    write_packed(sizes[iteration]);
    ck_assert_int_ne(access("0.evt", F_OK), 0);
    uint64_t size;
    ck_assert(packed_plain_size("0.evt", &size));
    ck_assert_uint_eq(size, sizes[iteration]);
    ck_assert_uint_eq(read_back(NULL), size);
    ck_assert(unpack_file("0.evt", &outcome));
    ck_assert_int_ne(access("0.evt.zst", F_OK), 0);
    ck_assert_uint_eq(read_back(NULL), size);
}

TEST(a_cut_file_gives_its_whole_frames)
{
    write_packed(LARGE);
    ck_assert_int_eq(truncate("0.evt.zst", (off_t)outcome.packed_bytes - 1), 0);
    ck_assert_uint_eq(read_back("cut short"), (size_t)2 * PACKED_FRAME_SIZE);
    ck_assert(!unpack_file("0.evt", &outcome));
    ck_assert_int_eq(access("0.evt.zst", F_OK), 0);
    ck_assert_int_ne(access("0.evt", F_OK), 0);
    ck_assert_int_eq(glob("*" PARTIAL_SUFFIX, 0, NULL, &(glob_t){0}), GLOB_NOMATCH);
}

TEST(no_byte_of_a_damaged_frame_is_given)
{
    write_packed(LARGE);
    change_byte((long)outcome.packed_bytes * 3 / 4);
    ck_assert_uint_eq(read_back("damaged"), PACKED_FRAME_SIZE);
}

TEST(another_version_is_refused_by_name)
{
    write_packed(100);
    change_byte(PACKED_VERSION_AT);
    ck_assert_uint_eq(read_back("layout version 3"), 0);
}

TEST(the_plain_file_wins_over_its_twin)
{
    write_packed(100);
    write_plain(200);
    ck_assert_uint_eq(read_back(NULL), 200);
    ck_assert(unpack_file("0.evt", &outcome));
    ck_assert_uint_eq(read_back(NULL), 200);
}

TEST(a_failed_write_keeps_the_plain_file)
{
    write_plain(LARGE);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max});
    const bool packed = pack_file("0.evt", &outcome);
    setrlimit(RLIMIT_FSIZE, &before);
    ck_assert(!packed);
    ck_assert_str_eq(outcome.error, "File too large");
    ck_assert_uint_eq(read_back(NULL), LARGE);
    ck_assert_int_ne(access("0.evt.zst", F_OK), 0);
}
