/* CUPTI hands over buffers of finished work, on any thread and in no order. They are gathered here, and the
 * watchdog sorts and writes them. */
#include "recorder/clock.h"
#include "recorder/define.h"
#include "recorder/devices/call.h"
#include "recorder/devices/cuda_interface.h"
#include "recorder/devices/interfaces.h"
#include "recorder/devices/streams.h"

#include <errno.h>
#include <stdlib.h>

/* A buffer comes back only when all of its work has finished, so a small one loses less to a kill. */
enum { BUFFER_SIZE = 256 << 10, LAUNCHES_PER_GENERATION = 1 << 17 };

struct launch {
    uint64_t work, enter;
    bool is_taken;
};

struct finished_work {
    struct work work;
    uint32_t device, stream, correlation;
};

/* A program may make streams without end, so the later ones share locations. */
enum { OWN_STREAMS = 64 };

struct cuda_device {
    struct device device;
    size_t count;
    uint32_t ids[OWN_STREAMS];
    stream_list streams[OWN_STREAMS + 1];
};

static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                           CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};
static atomic_bool is_following;
static pthread_mutex_t collecting = PTHREAD_MUTEX_INITIALIZER;

/* The rest is guarded by the lock of the devices. */

/* Nothing says when a launch has had all of its work, so the older generation is dropped when the newer is
 * full. */
static struct generation {
    VECTOR(struct launch) launches;
    struct id_map by_correlation;
} newer, older;
static struct device_clock cupti_clock;
static VECTOR(struct finished_work) finished;
static size_t dropped;

void note_cuda_launch(uint32_t correlation, uint64_t work, uint64_t enter)
{
    devices_lock();
    const bool is_new = !newer.launches.count || newer.launches.at[newer.launches.count - 1].work != work;
    if (is_new && newer.launches.count == LAUNCHES_PER_GENERATION) {
        const struct generation full = newer;
        newer = older;
        older = full;
        newer.launches.count = 0;
        id_map_clear(&newer.by_correlation);
    }
    recording_had_memory((!is_new || VECTOR_PUSH(&newer.launches, (struct launch){work, enter, false})) &&
                         id_map_put(&newer.by_correlation, correlation, (uint32_t)newer.launches.count - 1));
    devices_unlock();
}

/* NULL for work that was launched in a pause, or by MPI. */
static struct launch *launch_of(uint32_t correlation)
{
    const struct generation *generation =
        id_map_get(&newer.by_correlation, correlation) == ID_NONE ? &older : &newer;
    const uint32_t index = id_map_get(&generation->by_correlation, correlation);
    return index == ID_NONE ? NULL : &generation->launches.at[index];
}

static void add_finished(struct finished_work item, const char *name, uint64_t now)
{
    const struct launch *launch = launch_of(item.correlation);
    if (!launch || !item.work.device_start || !item.work.device_end)
        return;
    if (item.work.kind == WORK_KERNEL)
        item.work.region = kernel_region(OTF2_PARADIGM_CUDA, name ? name : "unnamed kernel");
    place_work(&cupti_clock, &item.work, launch->enter, now);
    recording_had_memory(VECTOR_PUSH(&finished, item));
}

#define FINISHED(record, ...)                                                                            \
    ((struct finished_work){{.device_start = (record)->start, .device_end = (record)->end, __VA_ARGS__}, \
                            (record)->deviceId,                                                          \
                            (record)->streamId,                                                          \
                            (record)->correlationId})

/* Later versions of these records add fields at their ends. */
static void take_record(const CUpti_Activity *record, uint64_t now)
{
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        const CUpti_ActivityKernel9 *kernel = (const void *)record;
        add_finished(FINISHED(kernel, .kind = WORK_KERNEL), kernel->name, now);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        const CUpti_ActivityMemcpy5 *copy = (const void *)record;
        const bool to_host = copy->copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH ||
                             copy->copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_ATOH;
        add_finished(FINISHED(copy, .kind = to_host ? WORK_TO_HOST : WORK_TO_DEVICE, .bytes = copy->bytes),
                     NULL, now);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        const CUpti_ActivityMemcpyPtoP4 *copy = (const void *)record;
        add_finished(FINISHED(copy, .kind = WORK_TO_DEVICE, .bytes = copy->bytes), NULL, now);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        const CUpti_ActivityMemset4 *fill = (const void *)record;
        add_finished(FINISHED(fill, .kind = WORK_TO_DEVICE, .bytes = fill->bytes), NULL, now);
    }
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(BUFFER_SIZE);
    *size = *buffer ? BUFFER_SIZE : 0;
    *most_records = 0;
}

/* CUPTI has brought all devices onto one clock, which it lets us read. */
static struct clock_observation read_clocks(void)
{
    struct clock_observation seen = {.earliest = clock_now()};
    cupti.cuptiGetTimestamp(&seen.nanoseconds);
    seen.latest = clock_now();
    return seen;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
    (void)size;
    const int saved_errno = errno;
    VECTOR(const CUpti_Activity *) records = {0};
    size_t lost = 0;
    cupti.cuptiActivityGetNumDroppedRecords(context, stream, &lost);
    for (CUpti_Activity *record = NULL;
         recording.live && used && cupti.cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;)
        lost += !VECTOR_PUSH(&records, record); // NOLINT(bugprone-sizeof-expression): the items are pointers
    if (recording.live) {
        const struct clock_observation seen = read_clocks();
        devices_lock();
        dropped += lost;
        device_clock_observe(&cupti_clock, seen);
        for (size_t i = 0; i < records.count; i++)
            take_record(records.at[i], seen.latest);
        devices_unlock();
    }
    free((void *)records.at);
    free(buffer);
    errno = saved_errno;
}

static void disable_activity(void)
{
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        cupti.cuptiActivityDisable(kinds[i]);
}

CUptiResult follow_cuda_activity(void)
{
    CUptiResult result = cupti.cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
    for (size_t i = 0; result == CUPTI_SUCCESS && i < sizeof kinds / sizeof *kinds; i++)
        result = cupti.cuptiActivityEnable(kinds[i]);
    if (result != CUPTI_SUCCESS)
        disable_activity();
    is_following = result == CUPTI_SUCCESS;
    return result;
}

/* NULL when memory ran out. */
static struct cuda_device *device_numbered(uint32_t number)
{
    static VECTOR(struct cuda_device) devices;
    for (size_t i = 0; i < devices.count; i++)
        if (devices.at[i].device.number == number)
            return &devices.at[i];
    const struct cuda_device added = {
        .device = {.paradigm = OTF2_PARADIGM_CUDA, .interface = "CUDA", .number = number}};
    return recording_had_memory(VECTOR_PUSH(&devices, added)) ? &devices.at[devices.count - 1] : NULL;
}

static void write_finished(struct finished_work *item)
{
    struct cuda_device *device = device_numbered(item->device);
    struct launch *launch = launch_of(item->correlation);
    if (!device || !launch)
        return;
    /* A graph is one launch of much work. */
    item->work.id = launch->is_taken ? new_work_id() : launch->work;
    launch->is_taken = true;
    size_t index = 0;
    while (index < device->count && device->ids[index] != item->stream)
        index++;
    if (index == device->count && index < OWN_STREAMS)
        device->ids[device->count++] = item->stream;
    write_work(&device->device, &device->streams[index], index < OWN_STREAMS, &item->work);
}

void cuda_collect_all(bool is_last)
{
    if (!is_following)
        return;
    pthread_mutex_lock(&collecting);
    if (is_following) {
        /* Neither kind of flush waits for the device. */
        cupti.cuptiActivityFlushAll(is_last ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
        is_following = !is_last;
        devices_lock();
        if (finished.count)
            qsort(finished.at, finished.count, sizeof *finished.at, compare_starts);
        for (size_t i = 0; i < finished.count; i++)
            write_finished(&finished.at[i]);
        finished.count = 0;
        if (is_last && dropped)
            define_property(PROPERTY_WARNING, "cuda_work_lost: CUPTI ran out of memory for its records, so "
                                              "some kernels and copies are missing");
        devices_unlock();
    }
    pthread_mutex_unlock(&collecting);
}
