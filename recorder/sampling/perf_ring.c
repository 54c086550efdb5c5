#include "recorder/sampling/perf_ring.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Together they stay within the 516 KiB per core that a user may lock for perf without touching `ulimit -l`.
 */
enum { CLOCK_RING_BYTES = 256 << 10, FAULT_RING_BYTES = 32 << 10 };
enum { FAULTS_PER_SAMPLE = 32, LARGEST_RECORD = SNAPSHOT_STACK_BYTES + 128 };

/* The frame pointer, the stack pointer and the instruction, which a sample has in this order. */
#if defined __x86_64__
#define REGISTERS (1ULL << PERF_REG_X86_BP | 1ULL << PERF_REG_X86_SP | 1ULL << PERF_REG_X86_IP)
#elif defined __aarch64__
#define REGISTERS (1ULL << PERF_REG_ARM64_X29 | 1ULL << PERF_REG_ARM64_SP | 1ULL << PERF_REG_ARM64_PC)
#else
#define REGISTERS 0
#endif

struct stored_sample {
    struct perf_event_header header;
    uint64_t nanoseconds;
    uint32_t cpu, reserved;
    uint64_t abi, bp, sp, ip, stack_room;
    unsigned char stack[SNAPSHOT_STACK_BYTES];
    uint64_t stack_size;
};

static struct perf_event_attr attributes_for(uint64_t event, uint64_t period)
{
    return (struct perf_event_attr){.size = sizeof(struct perf_event_attr),
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = event,
                                    .sample_period = period,
                                    .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
                                                   PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                                    .sample_regs_user = REGISTERS,
                                    .sample_stack_user = SNAPSHOT_STACK_BYTES,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC};
}

static int open_ring(struct perf_ring *ring, struct perf_event_attr *attributes, pid_t thread_id, size_t size)
{
    const int descriptor =
        (int)syscall(SYS_perf_event_open, attributes, thread_id, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0)
        return errno;
    size = MAX(size, (size_t)getpagesize());
    void *head = mmap(NULL, size + (size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    const int error = head != MAP_FAILED ? 0 : errno == EPERM ? ENOMEM : errno;
    if (!error)
        *ring = (struct perf_ring){
            .head = head, .size = size, .descriptor = descriptor, .sees_kernel = !attributes->exclude_kernel};
    ring->has_descriptor =
        !error && attributes->wakeup_events && ioctl(descriptor, PERF_EVENT_IOC_ID, &ring->id) == 0;
    if (!ring->has_descriptor)
        close(descriptor);
    return error;
}

int ring_open_clock(struct perf_ring *ring, pid_t thread_id, uint64_t period_nanoseconds, bool to_wait_for)
{
    struct perf_event_attr attributes = attributes_for(PERF_COUNT_SW_TASK_CLOCK, period_nanoseconds);
    attributes.context_switch = attributes.sample_id_all = 1;
    attributes.wakeup_events = to_wait_for;
    attributes.exclude_kernel = 0;
    const int error = open_ring(ring, &attributes, thread_id, CLOCK_RING_BYTES);
    /* Most systems let users sample only their own code. */
    attributes.exclude_kernel = 1;
    return error == EACCES || error == EPERM ? open_ring(ring, &attributes, thread_id, CLOCK_RING_BYTES)
                                             : error;
}

int ring_open_faults(struct perf_ring *ring, pid_t thread_id)
{
    struct perf_event_attr attributes = attributes_for(PERF_COUNT_SW_PAGE_FAULTS, FAULTS_PER_SAMPLE);
    return open_ring(ring, &attributes, thread_id, FAULT_RING_BYTES);
}

/* The program may have closed it, and have the number for a file of its own. */
void ring_drop_descriptor(struct perf_ring *ring)
{
    uint64_t id = 0;
    if (ring->has_descriptor && ioctl(ring->descriptor, PERF_EVENT_IOC_ID, &id) == 0 && id == ring->id)
        close(ring->descriptor);
    ring->has_descriptor = false;
}

void ring_close(struct perf_ring *ring)
{
    ring_drop_descriptor(ring);
    if (ring->head)
        munmap(ring->head, ring->size + (size_t)getpagesize());
    *ring = (struct perf_ring){0};
}

static uint64_t written(const struct perf_ring *ring)
{
    return ring->head ? __atomic_load_n(&ring->head->data_head, __ATOMIC_ACQUIRE) : 0;
}

bool ring_begin(struct perf_ring *ring)
{
    ring->read_end = written(ring);
    return ring->read_end - ring->read_at + LARGEST_RECORD > ring->size;
}

bool ring_has_news(const struct perf_ring *ring)
{
    return written(ring) != ring->read_end;
}

/* In one piece, even where it wraps around. */
static const struct stored_sample *take_record(struct perf_ring *ring)
{
    static struct stored_sample whole;
    const unsigned char *records = (const unsigned char *)ring->head + getpagesize();
    const size_t at = ring->read_at % ring->size;
    const size_t size = ((const struct perf_event_header *)(records + at))->size, first = ring->size - at;
    ring->read_at = size ? ring->read_at + size : ring->read_end;
    if (size <= first)
        return (const struct stored_sample *)(records + at);
    memcpy(mempcpy(&whole, records + at, MIN(first, sizeof whole)), records,
           MIN(size, sizeof whole) - MIN(first, sizeof whole));
    return &whole;
}

bool ring_next(struct perf_ring *ring, struct ring_record *record)
{
    while (ring->read_at < ring->read_end) {
        const struct stored_sample *stored = take_record(ring);
        const unsigned type = stored->header.type, misc = stored->header.misc;
        *record = (struct ring_record){.kind = RING_LOST};
        if (type == PERF_RECORD_LOST || type == PERF_RECORD_THROTTLE)
            return true;
        record->nanoseconds = stored->nanoseconds;
        if (type == PERF_RECORD_SWITCH) {
            record->kind = !(misc & PERF_RECORD_MISC_SWITCH_OUT)        ? RING_SWITCH_IN
                           : misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? RING_PREEMPTED
                                                                        : RING_BLOCKED;
            return true;
        }
        if (type == PERF_RECORD_SAMPLE && stored->header.size == sizeof *stored) {
            record->kind = (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER
                               ? RING_SAMPLE
                               : RING_KERNEL_SAMPLE;
            record->cpu = stored->cpu;
            record->snapshot = (struct snapshot){{stored->ip + 1, stored->sp, stored->bp},
                                                 stored->stack,
                                                 MIN(stored->stack_size, sizeof stored->stack)};
            return true;
        }
    }
    if (ring->head)
        __atomic_store_n(&ring->head->data_tail, ring->read_at, __ATOMIC_RELEASE);
    return false;
}
