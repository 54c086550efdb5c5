#include "recorder/survey/slots.h"

#include "common/journal/blocks.h"
#include "common/min_max.h"

#include <string.h>

enum { SMALLEST_SLOT = 3 << 10, SHARES_FOR_SAMPLES = 5 };
/* A run of rapid calls fills the slots within milliseconds, and bursts at that pace would soon be dropped. */
enum { FIRST_LEVEL = 4 };

void slots_start(struct slots *slots, struct survey_head *head, size_t size, uint64_t least_stall)
{
    *head = (struct survey_head){.sample_capacity = size / SHARES_FOR_SAMPLES / sizeof(struct sample)};
    const size_t room = size - survey_slot_at(head, 0);
    *slots = (struct slots){.head = head,
                            .capacity = (uint32_t)min_u64(room / SMALLEST_SLOT, MAX_SLOTS),
                            .level = FIRST_LEVEL,
                            .least_stall = least_stall};
    head->slot_size = room / slots->capacity / sizeof(uint64_t) * sizeof(uint64_t);
}

size_t slots_room(const struct slots *slots)
{
    return slots->head->slot_size - sizeof(struct block_header);
}

/* The oldest of them, on which the ranks agree. */
static uint32_t least_worthy(const struct slots *slots)
{
    uint32_t least = slots->current;
    uint64_t lowest = UINT64_MAX;
    for (uint32_t slot = 0; slot < slots->capacity; slot++) {
        const uint64_t order = (uint64_t)slots->of[slot].worth << 56 | slots->of[slot].number;
        if (!slots->of[slot].has_stall && order < lowest) {
            lowest = order;
            least = slot;
        }
    }
    return least;
}

void slots_open(struct slots *slots)
{
    slots->were_full = slots->head->slot_count == slots->capacity;
    slots->current = slots->were_full ? least_worthy(slots) : (uint32_t)slots->head->slot_count;
    if (slots->were_full)
        slots->level = (unsigned)max_u64(slots->level, slots->of[slots->current].worth);
    slots->of[slots->current].number = ++slots->bursts;
    slots->of[slots->current].worth = 0;
    slots->stored = 0;
}

void slots_note_moment(struct slots *slots, unsigned level)
{
    slots->of[slots->current].worth = (unsigned)max_u64(slots->of[slots->current].worth, level + 1);
}

static uint32_t shortest_stall(const struct slots *slots)
{
    uint32_t shortest = 0;
    for (uint32_t i = 1; i < slots->capacity / SLOTS_PER_STALL; i++)
        shortest = slots->stalls[i].ticks < slots->stalls[shortest].ticks ? i : shortest;
    return shortest;
}

/* A new stall must be clearly longer, or ranks would not agree on which of many equal ones to keep. */
void slots_note_stall(struct slots *slots, uint64_t ticks)
{
    uint32_t place = shortest_stall(slots);
    for (uint32_t i = 0; slots->of[slots->current].has_stall && i < slots->capacity / SLOTS_PER_STALL; i++)
        place = slots->stalls[i].ticks && slots->stalls[i].slot == slots->current ? i : place;
    if (slots->stalls[place].ticks)
        slots->of[slots->stalls[place].slot].has_stall = false;
    slots->stalls[place].ticks = max_u64(slots->stalls[place].ticks, ticks);
    slots->stalls[place].slot = slots->current;
    slots->of[slots->current].has_stall = true;
    const uint64_t shortest = slots->stalls[shortest_stall(slots)].ticks;
    slots->least_stall = max_u64(slots->least_stall, shortest + shortest / 2);
}

void slots_store(struct slots *slots, struct block_header header, const unsigned char *records, size_t size)
{
    unsigned char *slot = (unsigned char *)slots->head + survey_slot_at(slots->head, slots->current);
    memcpy(slot + sizeof header + slots->stored, records + slots->stored, size - slots->stored);
    slots->stored = size;
    header.buffered = slots->bursts;
    block_close(slot, slot + sizeof header + size, header);
    __atomic_store_n(&slots->head->slot_count, max_u64(slots->head->slot_count, slots->current + 1),
                     __ATOMIC_RELEASE);
}
