#include "analyzer/graph/slots.h"

#include <string.h>

void slots_start(struct slots *slots, const struct sweep *sweep, int home)
{
    *slots = (struct slots){
        .sweep = sweep, .home = home, .size = sizeof(struct slot) + sweep->lanes * sizeof(double)};
    queues_start(&slots->news);
}

void slots_free(struct slots *slots)
{
    TABLE_FREE(&slots->all);
    id_map_free(&slots->ids);
    TABLE_FREE(&slots->askers);
    TABLE_FREE(&slots->with_news);
    TABLE_FREE(&slots->completed);
    queues_free(&slots->news);
}

static inline uint32_t add_slot(struct slots *slots, uint64_t key)
{
    uint32_t id = slots->free_slot - 1;
    if (slots->free_slot) {
        slots->free_slot = slot_at(slots, id)->blocked;
    } else {
        id = slots_count(slots);
        table_room(&slots->all, slots->size);
    }
    *slot_at(slots, id) = (struct slot){.key = key,
                                        .is_used = true,
                                        .is_home = slots->home != SPREAD ||
                                                   home_of_link(slots->sweep->trace, key) == process_index()};
    require_memory(id_map_put(&slots->ids, key, id));
    return id;
}

static inline uint32_t slot_for(struct slots *slots, uint64_t key)
{
    const uint32_t id = id_map_get(&slots->ids, key);
    return id != ID_NONE ? id : add_slot(slots, key);
}

static void drop_slot(struct slots *slots, uint32_t id)
{
    struct slot *slot = slot_at(slots, id);
    id_map_take(&slots->ids, slot->key);
    slot->is_used = false;
    slot->blocked = slots->free_slot;
    slots->free_slot = id + 1;
}

static void note_news(struct slots *slots, uint32_t id)
{
    struct slot *slot = slot_at(slots, id);
    if (!slot->has_news)
        TABLE_PUSH(&slots->with_news, id);
    slot->has_news = true;
}

static void complete(struct slots *slots, uint32_t id)
{
    struct slot *slot = slot_at(slots, id);
    slot->is_complete = true;
    if (slot->blocked)
        TABLE_PUSH(&slots->completed, id);
    if (slot->askers)
        note_news(slots, id);
}

void slots_force(struct slots *slots, uint32_t id)
{
    struct slot *slot = slot_at(slots, id);
    if (!slot->signals)
        memset(slot->lanes, 0, slots->sweep->lanes * sizeof(double));
    complete(slots, id);
}

static inline void add_signals(const struct sweep *sweep, struct slot *restrict slot,
                               const double *restrict lanes, uint32_t count)
{
    if (slot->is_complete)
        return;
    if (!slot->signals)
        EACH_LANE (lane, sweep->lanes)
            slot->lanes[lane] = lanes[lane] > 0 ? lanes[lane] : 0;
    else if (sweep->adds)
        EACH_LANE (lane, sweep->lanes)
            slot->lanes[lane] += lanes[lane];
    else
        raise_lanes(slot->lanes, lanes, sweep->lanes);
    slot->signals += count;
}

static void complete_if_all_came(struct slots *slots, uint32_t id)
{
    const struct slot *slot = slot_at(slots, id);
    if (!slot->is_complete && slot->all_readers && slot->signals >= slot->needed)
        complete(slots, id);
}

uint32_t slots_arrive(struct slots *slots, const struct link *link, const double *signal)
{
    const uint32_t id = slot_for(slots, link->key);
    struct slot *slot = slot_at(slots, id);
    if (link->awaits && !slot->all_readers) {
        slot->needed = link->many_signal ? link->count : 1;
        slot->all_readers = link->many_await ? link->count : 1;
    }
    if (signal)
        add_signals(slots->sweep, slot, signal, 1);
    if (slot->is_home)
        complete_if_all_came(slots, id);
    else
        note_news(slots, id);
    return id;
}

static void drop_if_read(struct slots *slots, uint32_t id)
{
    const struct slot *slot = slot_at(slots, id);
    if (slot->is_complete && slot->readers >= slot->all_readers && !slot->has_news && !slot->blocked)
        drop_slot(slots, id);
}

void slots_depart(struct slots *slots, uint32_t id)
{
    struct slot *slot = slot_at(slots, id);
    slot->readers++;
    if (slot->is_home)
        drop_if_read(slots, id);
    else
        note_news(slots, id);
}

/* News is a copy of a slot. `is_home` marks the answer to a question, and `has_asked` the question. */
static struct slot *send_slot(struct slots *slots, int process, const struct slot *slot)
{
    return memcpy(queue_room(&slots->news, process, slots->size), slot, slots->size);
}

static void answer_askers(struct slots *slots, uint32_t id)
{
    struct slot *slot = slot_at(slots, id);
    while (slot->askers) {
        const uint32_t index = slot->askers;
        struct asker *asker = &slots->askers.at[index - 1];
        send_slot(slots, asker->process, slot);
        slot->askers = asker->next;
        asker->next = slots->free_asker;
        slots->free_asker = index;
    }
    drop_if_read(slots, id);
}

static void tell_home(struct slots *slots, uint32_t id)
{
    struct slot *slot = slot_at(slots, id);
    struct slot *news = send_slot(slots, home_of_link(slots->sweep->trace, slot->key), slot);
    news->has_asked = slot->blocked && !slot->has_asked;
    slot->has_asked = true;
    slot->signals = slot->readers = 0;
    if (!slot->blocked)
        drop_slot(slots, id);
}

static void take_answer(struct slots *slots, const struct slot *answer)
{
    const uint32_t id = slot_for(slots, answer->key);
    memcpy(slot_at(slots, id)->lanes, answer->lanes, slots->sweep->lanes * sizeof(double));
    complete(slots, id);
}

static void add_asker(struct slots *slots, struct slot *slot, int process)
{
    if (!slots->free_asker) {
        TABLE_PUSH(&slots->askers, (struct asker){0});
        slots->free_asker = (uint32_t)slots->askers.count;
    }
    const uint32_t index = slots->free_asker;
    slots->free_asker = slots->askers.at[index - 1].next;
    slots->askers.at[index - 1] = (struct asker){process, slot->askers};
    slot->askers = index;
}

/* Returns the slot of the other's key. */
static uint32_t add_counts(struct slots *slots, const struct slot *other)
{
    const uint32_t id = slot_for(slots, other->key);
    struct slot *slot = slot_at(slots, id);
    if (!slot->all_readers) {
        slot->needed = other->needed;
        slot->all_readers = other->all_readers;
    }
    if (other->signals)
        add_signals(slots->sweep, slot, other->lanes, other->signals);
    slot->readers += other->readers;
    return id;
}

static void take_news(struct slots *slots, const struct slot *news, int process)
{
    const uint32_t id = add_counts(slots, news);
    if (news->has_asked)
        add_asker(slots, slot_at(slots, id), process);
    if (news->has_asked && slot_at(slots, id)->is_complete)
        note_news(slots, id);
    complete_if_all_came(slots, id);
    drop_if_read(slots, id);
}

static void deliver(struct slots *slots)
{
    queues_deliver(&slots->news);
    for (int process = 0; process < process_count(); process++) {
        const struct byte_span part = slots->news.from.at[process];
        for (size_t at = 0; at < part.size; at += slots->size) {
            const struct slot *news = (const struct slot *)(part.bytes + at);
            if (news->is_home)
                take_answer(slots, news);
            else
                take_news(slots, news, process);
        }
    }
}

size_t slots_trade(struct slots *slots)
{
    const size_t sent = slots->with_news.count;
    TABLE_EACH (id, &slots->with_news) {
        slot_at(slots, *id)->has_news = false;
        if (slot_at(slots, *id)->is_home)
            answer_askers(slots, *id);
        else
            tell_home(slots, *id);
    }
    slots->with_news.count = 0;
    deliver(slots);
    return sent;
}

void slots_clear(struct slots *slots, int home)
{
    slots->home = home;
    slots->all.count = slots->askers.count = slots->with_news.count = 0;
    slots->free_slot = slots->free_asker = 0;
    id_map_free(&slots->ids);
}

void slots_adopt(struct slots *slots, const struct slot *slot)
{
    const uint32_t id = add_counts(slots, slot);
    if (slot->is_complete && slot->is_home)
        slots_force(slots, id);
    complete_if_all_came(slots, id);
    drop_if_read(slots, id);
}
