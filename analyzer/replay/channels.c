#include "analyzer/replay/channels.h"
#include "common/min_max.h"

#include <string.h>

static uint32_t *slot_of(const struct channels *channels, struct channel_key key)
{
    const size_t mask = channels->slots.count - 1;
    size_t at = hash_mix(hash_mix(id_pair(key.receiver, key.sender)) + id_pair(key.scope, key.tag)) & mask;
    while (channels->slots.at[at] &&
           memcmp(&channels->all.at[channels->slots.at[at] - 1].key, &key, sizeof key) != 0)
        at = (at + 1) & mask;
    return &channels->slots.at[at];
}

struct channel *channel_find(const struct channels *channels, struct channel_key key)
{
    const uint32_t slot = channels->slots.count ? *slot_of(channels, key) : 0;
    return slot ? &channels->all.at[slot - 1] : NULL;
}

static struct channel *find_or_add(struct channels *channels, struct channel_key key)
{
    if (channels->all.count * 2 >= channels->slots.count) {
        const size_t larger = max_u64(channels->slots.count * 4, 64);
        TABLE_ZEROS(&channels->slots, larger);
        for (uint32_t i = 0; i < channels->all.count; i++)
            *slot_of(channels, channels->all.at[i].key) = i + 1;
    }
    uint32_t *slot = slot_of(channels, key);
    if (!*slot) {
        TABLE_PUSH(&channels->all, (struct channel){.key = key, .head = ID_NONE});
        *slot = (uint32_t)channels->all.count;
    }
    return &channels->all.at[*slot - 1];
}

void channels_add(struct channels *channels, uint32_t receiver, size_t first, size_t end)
{
    TABLE_RESERVE(&channels->next, end);
    while (end-- > first) {
        const struct message *entry = &channels->entries[end];
        if (entry->kind == MESSAGE_VOID || entry->kind == MESSAGE_OPEN || entry->kind == MESSAGE_PART ||
            (entry->kind == MESSAGE_SKIPPED && !entry->done))
            continue;
        struct channel *channel =
            find_or_add(channels, (struct channel_key){receiver, entry->peer, entry->scope, entry->tag});
        channels->next.at[end] = channel->head;
        channel->head = (uint32_t)end;
    }
}

uint32_t channel_take(const struct channels *channels, struct channel *channel, uint32_t *places)
{
    if (!channel)
        return ID_NONE;
    const uint32_t head = channel->head;
    if (head == ID_NONE) {
        channel->surplus = true;
        return ID_NONE;
    }
    const struct message *entry = &channels->entries[head];
    const uint32_t held = entry->kind == MESSAGE_SKIPPED ? entry->done : entry->kind == MESSAGE;
    const uint32_t taken = (uint32_t)min_u64(*places, held - channel->skipped);
    *places -= taken;
    channel->skipped += taken;
    if (channel->skipped == held) {
        channel->head = channels->next.at[head];
        channel->skipped = 0;
    }
    return head;
}

void channels_free(struct channels *channels)
{
    TABLE_FREE(&channels->next);
    TABLE_FREE(&channels->all);
    TABLE_FREE(&channels->slots);
}
