/* Archives as other tools write them. */
#include "tests/unit/outcome.h"

#include <stdio.h>
#include <string.h>

/* Writes the send whose receive finish_late_sender() adds. */
static void begin_foreign(void)
{
    TRACE(2, .foreign = true);
    on_rank(1);
    CALL(Send, 57, 58, .peer = 0);
    on_rank(0);
}

static void finish_late_sender(void)
{
    on_rank(0);
    CALL(Recv, 50, 58, .peer = 1);
    EXPECT_WAITS({"late_sender", {7}});
}

TEST(regions_give_the_call_path)
{
    begin_foreign();
    enter_region("main", 1);
    region("setup", 2, 3);
    enter_region("solve", 4);
    CALL(Recv, 50, 58, .peer = 1);
    leave_region("solve", 60);
    leave_region("main", 61);
    EXPECT_WAITS({"late_sender", {7}});
    EXPECT_JSON("patterns/late_sender/sites/0/path", "['main','solve','MPI_Recv']");
}

TEST(without_init_and_finalize_the_run_spans_its_events)
{
    TRACE(2, .foreign = true, .bare = true);
    CALL(Recv, 50, 58, .peer = 1);
    on_rank(1);
    region("work", 20, 57);
    CALL(Send, 57, 60, .peer = 0);
    ck_assert(try_analysis((struct analysis_options){0}));
    EXPECT_WAITS({"late_sender", {7}});
    EXPECT_MS("seconds/wall", 40);
}

TEST(records_of_other_paradigms_are_skipped)
{
    begin_foreign();
    OTF2_EvtWriter *writer = event_writer();
    const OTF2_Type type = OTF2_TYPE_UINT64;
    OTF2_EvtWriter_Metric(writer, NULL, ticks(1), 0, 1, &type, &(OTF2_MetricValue){.unsigned_int = 5});
    OTF2_EvtWriter_ProgramBegin(writer, NULL, ticks(2), 0, 0, NULL);
    OTF2_EvtWriter_ParameterString(writer, NULL, ticks(3), 0, 0);
    OTF2_EvtWriter_ParameterUnsignedInt(writer, NULL, ticks(4), 0, 99);
    OTF2_EvtWriter_ThreadAcquireLock(writer, NULL, ticks(5), OTF2_PARADIGM_PTHREAD, 1, 1);
    OTF2_EvtWriter_ThreadReleaseLock(writer, NULL, ticks(6), OTF2_PARADIGM_PTHREAD, 1, 1);
    OTF2_EvtWriter_IoSeek(writer, NULL, ticks(7), 0, -1, OTF2_IO_SEEK_FROM_END, 1);
    OTF2_EvtWriter_CallingContextSample(writer, NULL, ticks(8), define_callpath("main:3"), 1, 0);
    OTF2_EvtWriter_CommCreate(writer, NULL, ticks(9), 0);
    finish_late_sender();
}

TEST(calling_context_records_stand_for_enter_and_leave)
{
    begin_foreign();
    const OTF2_CallingContextRef context = define_callpath("main:3/solve:9/MPI_Recv");
    OTF2_EvtWriter_CallingContextEnter(event_writer(), NULL, ticks(50), context, 4);
    OTF2_EvtWriter_MpiRecv(event_writer(), NULL, ticks(58), 1, 0, 0, 8);
    OTF2_EvtWriter_CallingContextLeave(event_writer(), NULL, ticks(58), context);
    EXPECT_WAITS({"late_sender", {7}});
    EXPECT_JSON("patterns/late_sender/sites/0/path", "['main','solve','MPI_Recv']");
}

static void define_other_locations(OTF2_GlobalDefWriter *writer)
{
    OTF2_GlobalDefWriter_WriteLocationGroup(writer, 2, 0, OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, 1,
                                            OTF2_UNDEFINED_LOCATION_GROUP);
    OTF2_GlobalDefWriter_WriteLocation(writer, 700, 0, OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, 10, 2);
    OTF2_GlobalDefWriter_WriteLocation(writer, 701, 0, OTF2_LOCATION_TYPE_METRIC, 10, 0);
}

TEST(accelerator_and_metric_locations_are_no_ranks)
{
    begin_foreign();
    with_definitions(define_other_locations);
    finish_late_sender();
    EXPECT_NUMBER("ranks", 2);
}

static void define_shmem_window(OTF2_GlobalDefWriter *writer)
{
    OTF2_GlobalDefWriter_WriteGroup(writer, 90, 0, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_SHMEM, 0, 2,
                                    (const uint64_t[]){0, 1});
    OTF2_GlobalDefWriter_WriteComm(writer, 90, 0, 90, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    OTF2_GlobalDefWriter_WriteRmaWin(writer, 90, 0, 90, OTF2_RMA_WIN_FLAG_NONE);
}

TEST(transfers_outside_mpi_are_no_damage_and_are_said_to_be_skipped)
{
    begin_foreign();
    with_definitions(define_shmem_window);
    OTF2_EvtWriter_RmaPut(event_writer(), NULL, ticks(1), 90, 1, 8, 42);
    OTF2_EvtWriter_RmaOpCompleteBlocking(event_writer(), NULL, ticks(2), 90, 42);
    OTF2_EvtWriter_RmaCollectiveEnd(event_writer(), NULL, ticks(3), OTF2_COLLECTIVE_OP_BARRIER, 0, 90, 0, 0,
                                    0);
    finish_late_sender();
    EXPECT_NUMBER("counts/rma_operations", 0);
    EXPECT_WARNING("transfers outside MPI");
}

TEST(threads_that_never_call_mpi_change_nothing)
{
    begin_foreign();
    on_thread(0, 1);
    region("!$omp parallel", 5, 55);
    finish_late_sender();
    EXPECT_NUMBER("ranks", 2);
}

TEST(request_ids_may_be_addresses_that_come_back)
{
    TRACE(2, .foreign = true);
    for (int time = 0; time < 30; time += 10) {
        on_rank(0);
        enter_region("MPI_Irecv", time);
        OTF2_EvtWriter_MpiIrecvRequest(event_writer(), NULL, ticks(time), 0x7ffd12345678);
        leave_region("MPI_Irecv", time + 1);
        enter_region("MPI_Wait", time + 2);
        OTF2_EvtWriter_MpiIrecv(event_writer(), NULL, ticks(time + 8), 1, 0, 0, 8, 0x7ffd12345678);
        leave_region("MPI_Wait", time + 8);
        on_rank(1);
        CALL(Send, time + 6, time + 7, .peer = 0);
    }
    EXPECT_WAITS({"late_sender", {12}});
}

TEST(receives_that_never_complete_leave_the_collectives_whole)
{
    TRACE(2, .foreign = true);
    for (int rank = 0; rank < 2; rank++) {
        on_rank(rank);
        CALL(Irecv, 1, 2, .peer = 1 - rank);
        CALL(Isend, 3 + rank, 5, .peer = 1 - rank);
        CALL(Waitall, 6, 9);
        CALL(Allreduce, 10 + 7 * rank, 20);
    }
    analyze_damaged();
    EXPECT_WAITS({"wait_at_nxn", {7}});
    EXPECT_WARNING("receive");
}

/* A lost receive may have taken either message, so the one that is left cannot be paired with confidence. */
TEST(a_receive_that_never_completes_invents_no_late_receiver)
{
    TRACE(2, .foreign = true);
    CALL(Irecv, 1, 2, .peer = 1);
    CALL(Recv, 30, 51, .peer = 1);
    on_rank(1);
    CALL(Send, 10, 40, .peer = 0);
    CALL(Send, 50, 51, .peer = 0);
    analyze_damaged();
    EXPECT_BY_RANK("patterns/late_receiver/by_rank", 0, 0);
}

/* The libotf2 at hand may lack these records, so one with like fields is written, and its type is changed. */
static void retype(const unsigned char old[4], unsigned char type)
{
    unsigned char bytes[4096];
    FILE *file = fopen("trace/traces/0.evt", "r+");
    ck_assert_ptr_nonnull(file);
    const unsigned char *found = memmem(bytes, fread(bytes, 1, sizeof bytes, file), old, 4);
    ck_assert_ptr_nonnull(found);
    fseek(file, found - bytes, SEEK_SET);
    fputc(type, file);
    fclose(file);
}

static void call_with_pair(const char *name, int enter, int leave, uint32_t first, uint64_t second)
{
    enter_region(name, enter);
    OTF2_EvtWriter_ParameterUnsignedInt(event_writer(), NULL, ticks(leave), first, second);
    leave_region(name, leave);
}

static void call_with_envelope(const char *name, int enter, int leave, uint64_t message)
{
    enter_region(name, enter);
    OTF2_EvtWriter_MpiSend(event_writer(), NULL, ticks(leave), 1, 0, 0, message);
    leave_region(name, leave);
}

TEST(the_probes_of_otf2_3_2_wait_and_take_their_messages)
{
    enum { SEND = 14, PARAMETER = 34, PROBE = 89, MRECV, IMRECV_REQUEST, IMRECV };
    TRACE(2);
    call_with_envelope("MPI_Mprobe", 10, 21, 7);
    call_with_pair("MPI_Mrecv", 22, 23, 7, 8);
    call_with_envelope("MPI_Probe", 24, 31, OTF2_UNDEFINED_UINT64);
    call_with_envelope("MPI_Improbe", 32, 33, 8);
    call_with_pair("MPI_Imrecv", 34, 35, 8, 9);
    call_with_pair("MPI_Wait", 36, 37, 9, 8);
    on_rank(1);
    CALL(Send, 20, 21, .peer = 0);
    CALL(Send, 30, 31, .peer = 0);
    trace_end();
    retype((unsigned char[]){SEND, 6, 1, 1}, PROBE);
    retype((unsigned char[]){SEND, 5, 1, 1}, PROBE);
    retype((unsigned char[]){SEND, 6, 1, 1}, PROBE);
    retype((unsigned char[]){PARAMETER, 4, 1, 7}, MRECV);
    retype((unsigned char[]){PARAMETER, 4, 1, 8}, IMRECV_REQUEST);
    retype((unsigned char[]){PARAMETER, 4, 1, 9}, IMRECV);
    EXPECT_WAITS({"wait_at_probe", {10 + 6}});
    EXPECT_NUMBER("counts/messages", 2);
    EXPECT_NUMBER("counts/unmatched_messages", 0);
}
