/* What is whole gets analyzed, what is not gets named, and no waiting is invented. */
#include "tests/builder/random_run.h"
#include "tests/unit/outcome.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROUNDS = 100 };

static size_t size_of(const char *path)
{
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    return (size_t)status.st_size;
}

/* Changes to the result reach the file. It stays mapped until the test ends. */
static unsigned char *bytes_of(const char *path)
{
    const int file = open(path, O_RDWR);
    void *bytes = mmap(NULL, size_of(path), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    ck_assert(bytes != MAP_FAILED);
    close(file);
    return bytes;
}

enum harm { CUT, EMPTIED, REMOVED, GARBLED, HARMS };

static void harm_file(const char *path, enum harm harm)
{
    trace_end();
    const size_t size = size_of(path);
    if (harm == REMOVED)
        ck_assert_int_eq(unlink(path), 0);
    else if (harm == GARBLED)
        memset(bytes_of(path), 0xa7, size);
    else
        ck_assert_int_eq(truncate(path, harm == CUT ? (off_t)size / 2 : 0), 0);
}

/* Rank 0 waits 7 for rank 1, whatever becomes of ranks 2 and 3. */
static void begin_with_a_sound_pair(void)
{
    TRACE(4);
    CALL(Recv, 10, 18, .peer = 1);
    on_rank(1);
    CALL(Send, 17, 18, .peer = 0);
    on_rank(2);
}

static void expect_only_the_sound_pair(void)
{
    analyze_damaged();
    EXPECT_WAITS({"late_sender", {7}});
}

/* In each round rank 2 waits 3 for rank 3. */
static void add_rounds(void)
{
    for (int time = 0; time < 10 * ROUNDS; time += 10) {
        on_rank(2);
        CALL(Recv, time, time + 5, .peer = 3);
        on_rank(3);
        CALL(Send, time + 3, time + 4, .peer = 2);
    }
}

LOOP_TEST(a_harmed_event_file_costs_only_what_it_held, HARMS)
{
    begin_with_a_sound_pair();
    add_rounds();
    harm_file("trace/traces/3.evt", iteration);
    analyze_damaged();
    const double matched = number("counts/messages") - 1;
    ck_assert_double_eq_tol(matched, iteration == CUT ? ROUNDS / 2.0 : 0, iteration == CUT ? 3 : 0.5);
    EXPECT_WAITS({"late_sender", {7, 0, 3 * matched}});
    EXPECT_WARNING("rank 3");
}

LOOP_TEST(harmed_global_definitions_are_refused_in_one_line, HARMS)
{
    begin_with_a_sound_pair();
    harm_file("trace/traces.def", iteration);
    if (iteration == CUT)
        ck_assert_int_eq(truncate("trace/traces.def", 40), 0);
    analyze_refused();
}

LOOP_TEST(a_harmed_anchor_is_refused_in_one_line, HARMS)
{
    begin_with_a_sound_pair();
    harm_file("trace/traces.otf2", iteration);
    if (iteration == CUT)
        ck_assert_int_eq(truncate("trace/traces.otf2", 10), 0);
    analyze_refused();
}

/* They may have held the rank's clock offsets and id mappings. */
TEST(garbled_local_definitions_are_named)
{
    begin_with_a_sound_pair();
    harm_file("trace/traces/3.def", GARBLED);
    expect_only_the_sound_pair();
    EXPECT_WARNING("rank 3");
}

TEST(a_trace_with_no_readable_rank_is_refused)
{
    TRACE(1);
    harm_file("trace/traces/0.evt", REMOVED);
    analyze_refused();
}

TEST(a_trace_with_no_events_is_refused)
{
    TRACE(2, .bare = true);
    analyze_refused();
}

TEST(unmatched_messages_are_counted_and_named_once)
{
    begin_with_a_sound_pair();
    CALL(Recv, 10, 90, .peer = 3, .tag = 1);
    on_rank(3);
    CALL(Send, 50, 51, .peer = 2, .tag = 2);
    CALL(Send, 60, 61, .peer = 2, .tag = 2);
    expect_only_the_sound_pair();
    EXPECT_NUMBER("counts/unmatched_messages", 3);
    ck_assert_ptr_nonnull(field("warnings/unmatched_messages"));
}

/* Only Tarry's own recording vouches that the receiver's calls are all there. */
LOOP_TEST(a_message_that_the_program_never_received_is_no_damage, 2)
{
    TRACE(2, .foreign = iteration);
    CALL(Send, 10, 11, .peer = 1);
    ck_assert(try_analysis((struct analysis_options){0}));
    EXPECT_NUMBER("counts/unmatched_messages", 1);
    EXPECT_JSON("complete", iteration ? "false" : "true");
    EXPECT_TEXT("warnings/0/id", iteration ? "unmatched_messages" : "never_received");
}

TEST(a_receive_that_the_program_never_completed_is_no_damage)
{
    TRACE(2);
    CALL(Irecv, 5, 6, .peer = 1);
    on_rank(1);
    CALL(Send, 10, 11, .peer = 0);
    ck_assert(try_analysis((struct analysis_options){0}));
    EXPECT_JSON("complete", "true");
    EXPECT_TEXT("warnings/0/id", "never_received");
}

TEST(a_collective_that_a_member_never_entered_books_nothing)
{
    begin_with_a_sound_pair();
    for (int rank = 0; rank < 3; rank++) {
        on_rank(rank);
        CALL(Barrier, 30 + 10 * rank, 60);
    }
    expect_only_the_sound_pair();
}

LOOP_TEST(members_that_disagree_on_the_operation_or_root_book_nothing, 2)
{
    begin_with_a_sound_pair();
    const uint32_t pair = define_comm(GROUP(2, 3));
    CALL(Bcast, 10, 60, .comm = pair, .root = 1);
    on_rank(3);
    write_call(&(struct call){.name = iteration ? "MPI_Bcast" : "MPI_Barrier", 50, 60, .comm = pair});
    expect_only_the_sound_pair();
}

TEST(a_collective_by_a_rank_outside_its_communicator_books_nothing)
{
    begin_with_a_sound_pair();
    const uint32_t alone = define_comm(GROUP(2));
    CALL(Barrier, 10, 60, .comm = alone);
    on_rank(3);
    CALL(Barrier, 50, 60, .comm = alone);
    expect_only_the_sound_pair();
}

TEST(an_epoch_without_its_other_side_books_nothing)
{
    begin_with_a_sound_pair();
    CALL(Win_post, 1, 2, .group = GROUP(3));
    CALL(Win_wait, 10, 60);
    expect_only_the_sound_pair();
}

static const struct call out_of_range[] = {
    {"MPI_Send", 10, 20, .peer = 4},
    {"MPI_Recv", 10, 20, .peer = 1 << 30},
    {"MPI_Send", 10, 20, .comm = 99},
    {"MPI_Barrier", 10, 20, .comm = 99},
    {"MPI_Put", 10, 20, .peer = 77},
    {"MPI_Put", 10, 20, .window = 99},
    {"MPI_Win_fence", 10, 20, .window = 99},
    {"MPI_Win_post", 10, 20, .group = 99},
    {"MPI_Win_lock", 10, 20, .peer = 77},
    {"MPI_Probe", 10, 20, .peer = 77},
    {"MPI_Neighbor_alltoall", 10, 20, .group = 99},
};

LOOP_TEST(an_id_out_of_range_is_skipped, LENGTH_OF(out_of_range))
{
    begin_with_a_sound_pair();
    write_call(&out_of_range[iteration]);
    expect_only_the_sound_pair();
    EXPECT_WARNING("rank 2");
}

TEST(a_root_out_of_range_books_nothing)
{
    begin_with_a_sound_pair();
    for (int rank = 0; rank < 4; rank++) {
        on_rank(rank);
        CALL(Bcast, 30 + rank, 60, .root = 9);
    }
    expect_only_the_sound_pair();
}

TEST(an_undefined_region_is_skipped)
{
    begin_with_a_sound_pair();
    OTF2_EvtWriter_Enter(event_writer(), NULL, ticks(10), 123456);
    OTF2_EvtWriter_Leave(event_writer(), NULL, ticks(20), 123456);
    expect_only_the_sound_pair();
}

LOOP_TEST(unbalanced_regions_are_named, 3)
{
    begin_with_a_sound_pair();
    if (iteration)
        enter_region(iteration == 1 ? "solve" : "MPI_Recv", 10);
    leave_region("output", 20);
    expect_only_the_sound_pair();
    EXPECT_WARNING("rank 2");
}

TEST(a_completion_of_an_unknown_request_invents_no_wait)
{
    begin_with_a_sound_pair();
    enter_region("MPI_Wait", 10);
    OTF2_EvtWriter_MpiIrecv(event_writer(), NULL, ticks(60), 3, 0, 0, 8, 4242);
    leave_region("MPI_Wait", 60);
    expect_only_the_sound_pair();
}

/* libotf2 refuses to write such a file, so the time stamp is changed in place. */
TEST(time_that_runs_backwards_is_named)
{
    begin_with_a_sound_pair();
    CALL(Buffer_detach, 40, 41);
    CALL(Recv, 50, 60, .peer = 3);
    on_rank(3);
    CALL(Send, 45, 46, .peer = 2);
    const uint64_t right = ticks(50), wrong = ticks(5);
    trace_end();
    const char *path = "trace/traces/2.evt";
    void *stamp = memmem(bytes_of(path), size_of(path), &right, sizeof right);
    ck_assert_ptr_nonnull(stamp);
    memcpy(stamp, &wrong, sizeof wrong);
    expect_only_the_sound_pair();
    EXPECT_WARNING("rank 2");
}

TEST(a_call_depth_beyond_the_limit_ends_cleanly)
{
    begin_with_a_sound_pair();
    for (int depth = 0; depth < 200000; depth++)
        enter_region("recurse", 10);
    CALL(Buffer_detach, 20, 30);
    if (try_analysis((struct analysis_options){0}))
        EXPECT_WAITS({"late_sender", {7}});
    else
        ck_assert_ptr_nonnull(strstr(messages, "deep"));
}

static void define_calling_contexts_in_a_circle(OTF2_GlobalDefWriter *writer)
{
    OTF2_GlobalDefWriter_WriteCallingContext(writer, 0, 0, OTF2_UNDEFINED_SOURCE_CODE_LOCATION, 1);
    OTF2_GlobalDefWriter_WriteCallingContext(writer, 1, 0, OTF2_UNDEFINED_SOURCE_CODE_LOCATION, 0);
}

TEST(a_call_path_that_is_its_own_ancestor_ends)
{
    begin_with_a_sound_pair();
    with_definitions(define_calling_contexts_in_a_circle);
    OTF2_AttributeList *attributes = OTF2_AttributeList_New();
    OTF2_AttributeList_AddCallingContextRef(attributes, ATTRIBUTE_CALLPATH, 1);
    OTF2_EvtWriter_Enter(event_writer(), attributes, ticks(10), define_region("MPI_Iprobe"));
    leave_region("MPI_Iprobe", 20);
    OTF2_AttributeList_Delete(attributes);
    ck_assert(try_analysis((struct analysis_options){0}));
    EXPECT_WAITS({"late_sender", {7}});
}

LOOP_TEST(a_recording_that_broke_off_is_incomplete, 2)
{
    begin_with_a_sound_pair();
    if (iteration) {
        CALL(Recv, 10, .peer = 3, .unfinished = true);
        NOTE(PENDING_RECEIVE, 10, 1, .peer = 3);
    }
    stop_at(900, iteration ? "unfinished" : "write_failed");
    expect_only_the_sound_pair();
}

/* Surviving is the test: try_analysis checks that any report adds up, and Check catches crashes and hangs. */
LOOP_TEST(seeded_corruption_gives_a_report_or_a_reason, 150)
{
    static const char *const files[] = {"trace/traces/0.evt", "trace/traces/1.evt", "trace/traces/2.evt",
                                        "trace/traces.def",   "trace/traces.def",   "trace/traces.otf2",
                                        "trace/traces/1.def"};
    struct random_run run = {.seed = (uint64_t)iteration, .steps = 60};
    write_random_run(&run, "trace");
    const char *path = files[iteration % LENGTH_OF(files)];
    unsigned char *bytes = bytes_of(path);
    for (int change = 0; change < 1 + iteration % 5; change++)
        bytes[random_below(&run, (int)size_of(path))] = (unsigned char)random_below(&run, 256);
    if (!try_analysis((struct analysis_options){0}))
        ck_assert_str_ne(messages, "");
}
