/* Writes a large OTF2 archive whose wait states are known in closed form.
 *
 *   [HALO_RMA=1] halo_trace DIR RANKS STEPS
 *
 * Each step: compute, ring exchange (2 Irecv, 2 Isend, Waitall), Allreduce and, with HALO_RMA, Put and
 * Win_fence. One rank per step computes LAG longer. Prints the event count and the pattern totals as JSON. It
 * keeps one writer open at a time, unlike the tests' builder, so that it reaches a million ranks.
 */
#include <inttypes.h>
#include <malloc.h>
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAIN, INIT, FINALIZE, COMPUTE, IRECV, ISEND, WAITALL, ALLREDUCE, CREATE, FREE, PUT, FENCE, REGIONS };
enum { LAG = 50000, STEP = 200000, FIRST = 10000 }; /* nanoseconds */
enum { CHUNK = 1 << 20 };
enum { RANKS_AT_ONCE = 1024 }; /* libotf2 searches all of an archive's locations for each new one */

static const struct {
    const char *name;
    OTF2_RegionRole role;
} regions[REGIONS] = {
    {"main", OTF2_REGION_ROLE_FUNCTION},
    {"MPI_Init", OTF2_REGION_ROLE_FUNCTION},
    {"MPI_Finalize", OTF2_REGION_ROLE_FUNCTION},
    {"compute", OTF2_REGION_ROLE_FUNCTION},
    {"MPI_Irecv", OTF2_REGION_ROLE_POINT2POINT},
    {"MPI_Isend", OTF2_REGION_ROLE_POINT2POINT},
    {"MPI_Waitall", OTF2_REGION_ROLE_FUNCTION},
    {"MPI_Allreduce", OTF2_REGION_ROLE_COLL_ALL2ALL},
    {"MPI_Win_create", OTF2_REGION_ROLE_COLL_OTHER},
    {"MPI_Win_free", OTF2_REGION_ROLE_COLL_OTHER},
    {"MPI_Put", OTF2_REGION_ROLE_RMA},
    {"MPI_Win_fence", OTF2_REGION_ROLE_COLL_OTHER},
};

static uint32_t ranks, steps;
static bool one_sided;

#define EVENT(record, ...) OTF2_EvtWriter_##record(writer, NULL, __VA_ARGS__)

static OTF2_FlushType flush(void *data, OTF2_FileType type, OTF2_LocationRef location, void *caller,
                            bool last)
{
    (void)data, (void)type, (void)location, (void)caller, (void)last;
    return OTF2_FLUSH;
}

static uint64_t step_start(uint64_t step)
{
    return FIRST + step * STEP;
}

static void window_call(OTF2_EvtWriter *writer, uint64_t from, uint64_t to, int region, OTF2_CollectiveOp op)
{
    EVENT(Enter, from, region);
    EVENT(RmaCollectiveBegin, from);
    if (region == CREATE)
        EVENT(RmaWinCreate, to, 0);
    if (region == FREE)
        EVENT(RmaWinDestroy, to, 0);
    EVENT(RmaCollectiveEnd, to, op, OTF2_RMA_SYNC_LEVEL_PROCESS, 0, OTF2_UNDEFINED_UINT32, 0, 0);
    EVENT(Leave, to, region);
}

/* Returns the end of the Waitall. */
static uint64_t write_exchange(OTF2_EvtWriter *writer, uint32_t rank, uint32_t slow, uint64_t step)
{
    const uint32_t peer[2] = {(rank + ranks - 1) % ranks, (rank + 1) % ranks};
    const uint64_t start = step_start(step), request = 4 * step + 1;
    const uint64_t computed = start + 20000 + (rank == slow ? LAG : 0);
    const uint64_t received = start + 21000 + (rank == slow || peer[0] == slow || peer[1] == slow ? LAG : 0);
    for (uint64_t side = 0; side < 2; side++) {
        EVENT(Enter, start + 100 * side, IRECV);
        EVENT(MpiIrecvRequest, start + 100 * side + 10, request + side);
        EVENT(Leave, start + 100 * side + 50, IRECV);
    }
    EVENT(Enter, start + 1000, COMPUTE);
    EVENT(Leave, computed, COMPUTE);
    for (uint64_t side = 0; side < 2; side++) {
        EVENT(Enter, computed + 100 * side, ISEND);
        EVENT(MpiIsend, computed + 100 * side + 10, peer[side], 0, side, 4096, request + 2 + side);
        EVENT(Leave, computed + 100 * side + 50, ISEND);
    }
    EVENT(Enter, computed + 200, WAITALL);
    for (uint64_t side = 0; side < 2; side++)
        EVENT(MpiIrecv, received - 40 + side, peer[side], 0, 1 - side, 4096, request + side);
    for (uint64_t side = 0; side < 2; side++)
        EVENT(MpiIsendComplete, received - 20 + side, request + 2 + side);
    EVENT(Leave, received, WAITALL);
    return received;
}

static void write_step(OTF2_EvtWriter *writer, uint32_t rank, uint64_t step)
{
    const uint32_t slow = step * 7919 % ranks;
    const uint64_t received = write_exchange(writer, rank, slow, step),
                   reduced = step_start(step) + 25000 + LAG;
    EVENT(Enter, received + 100, ALLREDUCE);
    EVENT(MpiCollectiveBegin, received + 100);
    EVENT(MpiCollectiveEnd, reduced, OTF2_COLLECTIVE_OP_ALLREDUCE, 0, OTF2_UNDEFINED_UINT32, 8ULL * ranks,
          8ULL * ranks);
    EVENT(Leave, reduced, ALLREDUCE);
    if (!one_sided)
        return;
    const uint64_t put = reduced + 1000 + (rank == slow ? LAG : 0);
    EVENT(Enter, put, PUT);
    EVENT(RmaPut, put + 10, 0, (rank + 1) % ranks, 4096, step);
    EVENT(Leave, put + 100, PUT);
    window_call(writer, put + 200, reduced + 5000 + LAG, FENCE, OTF2_COLLECTIVE_OP_BARRIER);
}

/* Returns the number of events. */
static uint64_t write_rank(OTF2_Archive *archive, uint32_t rank)
{
    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, rank);
    const uint64_t end = step_start(steps);
    EVENT(Enter, 0, MAIN);
    EVENT(Enter, 100, INIT);
    EVENT(Leave, 1000, INIT);
    if (one_sided)
        window_call(writer, 2000, 3000, CREATE, OTF2_COLLECTIVE_OP_CREATE_HANDLE);
    for (uint32_t step = 0; step < steps; step++)
        write_step(writer, rank, step);
    if (one_sided)
        window_call(writer, end, end + 500, FREE, OTF2_COLLECTIVE_OP_DESTROY_HANDLE);
    EVENT(Enter, end + 1000, FINALIZE);
    EVENT(Leave, end + 2000, FINALIZE);
    EVENT(Leave, end + 3000, MAIN);
    uint64_t count = 0;
    OTF2_EvtWriter_GetNumberOfEvents(writer, &count);
    OTF2_Archive_CloseEvtWriter(archive, writer);
    return count;
}

static void write_global_definitions(OTF2_GlobalDefWriter *writer, uint64_t events_per_rank)
{
    enum { EMPTY, NODE, PROCESS, THREAD, WORLD, MPI, WORDS };
    static const char *const words[WORDS] = {"", "node", "process", "Master thread", "MPI_COMM_WORLD", "MPI"};
    OTF2_GlobalDefWriter_WriteClockProperties(writer, 1000000000, 0, step_start(steps) + 3000,
                                              OTF2_UNDEFINED_TIMESTAMP);
    for (int i = 0; i < WORDS; i++)
        OTF2_GlobalDefWriter_WriteString(writer, i, words[i]);
    for (int i = 0; i < REGIONS; i++) {
        const bool user = i == MAIN || i == COMPUTE;
        OTF2_GlobalDefWriter_WriteString(writer, WORDS + i, regions[i].name);
        OTF2_GlobalDefWriter_WriteRegion(writer, i, WORDS + i, WORDS + i, EMPTY, regions[i].role,
                                         user ? OTF2_PARADIGM_USER : OTF2_PARADIGM_MPI, 0, user ? EMPTY : MPI,
                                         0, 0);
    }
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, NODE, NODE, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    uint64_t *members = calloc(ranks, sizeof *members);
    if (!members)
        abort();
    for (uint32_t rank = 0; rank < ranks; rank++) {
        members[rank] = rank;
        OTF2_GlobalDefWriter_WriteLocationGroup(writer, rank, PROCESS, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
                                                OTF2_UNDEFINED_LOCATION_GROUP);
    }
    for (uint32_t rank = 0; rank < ranks; rank++)
        OTF2_GlobalDefWriter_WriteLocation(writer, rank, THREAD, OTF2_LOCATION_TYPE_CPU_THREAD,
                                           events_per_rank, rank);
    OTF2_GlobalDefWriter_WriteGroup(writer, 0, EMPTY, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, 0,
                                    ranks, members);
    OTF2_GlobalDefWriter_WriteGroup(writer, 1, EMPTY, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, 0, ranks,
                                    members);
    OTF2_GlobalDefWriter_WriteComm(writer, 0, WORLD, 1, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    if (one_sided)
        OTF2_GlobalDefWriter_WriteRmaWin(writer, 0, EMPTY, 0, OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS);
    free(members);
}

/* An archive in the folder, which keeps the locations' files that earlier ones have left there. */
static OTF2_Archive *open_archive(uint64_t definition_chunk)
{
    static const OTF2_FlushCallbacks flushing = {flush, NULL};
    remove("traces.otf2");
    const bool has_files = rename("traces", "kept") == 0;
    OTF2_Archive *archive = OTF2_Archive_Open(".", "traces", OTF2_FILEMODE_WRITE, CHUNK, definition_chunk,
                                              OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    if (OTF2_Archive_SetSerialCollectiveCallbacks(archive) != OTF2_SUCCESS ||
        (has_files && rename("kept", "traces") != 0))
        exit(1);
    OTF2_Archive_SetBoolProperty(archive, "OTF2::MPI_COMMUNICATION_COMPLETE", true, true);
    return archive;
}

static void close_archive(OTF2_Archive *archive)
{
    if (OTF2_Archive_Close(archive) != OTF2_SUCCESS)
        exit(1);
}

/* Returns the number of events of each. */
static uint64_t write_ranks(uint32_t first, uint32_t end)
{
    OTF2_Archive *archive = open_archive(OTF2_CHUNK_SIZE_MIN);
    OTF2_Archive_OpenEvtFiles(archive);
    uint64_t events = 0;
    for (uint32_t rank = first; rank < end; rank++)
        events = write_rank(archive, rank);
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    for (uint32_t rank = first; rank < end; rank++)
        OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, rank));
    OTF2_Archive_CloseDefFiles(archive);
    close_archive(archive);
    return events;
}

int main(int argc, char **argv)
{
    if (argc != 4 || atoi(argv[2]) < 4) {
        fputs("usage: [HALO_RMA=1] halo_trace DIR RANKS STEPS, with at least 4 ranks\n", stderr);
        return 2;
    }
    ranks = (uint32_t)atoi(argv[2]);
    steps = (uint32_t)atoi(argv[3]);
    one_sided = getenv("HALO_RMA");
    mallopt(M_MMAP_THRESHOLD, 32 << 20); /* libotf2 allocates a chunk per writer */
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    if (mkdir(argv[1], 0777) != 0 || chdir(argv[1]) != 0) {
        perror(argv[1]);
        return 1;
    }
    uint64_t events_per_rank = 0;
    for (uint32_t first = 0; first < ranks; first += RANKS_AT_ONCE)
        events_per_rank = write_ranks(first, ranks - first > RANKS_AT_ONCE ? first + RANKS_AT_ONCE : ranks);
    /* A group of all ranks must fit into one chunk. */
    OTF2_Archive *archive = open_archive(ranks > CHUNK / 8 ? OTF2_CHUNK_SIZE_MAX : CHUNK);
    write_global_definitions(OTF2_Archive_GetGlobalDefWriter(archive), events_per_rank);
    close_archive(archive);

    const double scale = steps * 1e-9;
    printf("{\"events\": %" PRIu64
           ", \"late_sender\": %.9f, \"wait_at_nxn\": %.9f, \"wait_at_fence\": %.9f}\n",
           events_per_rank * ranks, scale * (2.0 * LAG - 300), scale * (ranks - 3.0) * LAG,
           one_sided ? scale * (ranks - 1.0) * LAG : 0.0);
    return 0;
}
