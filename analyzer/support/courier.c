#include "analyzer/support/courier.h"

static struct mail_room vacant;

void courier_open(struct courier *courier)
{
    courier->me = team_me();
    courier->sent = 0;
    courier->room = vacant;
    vacant = (struct mail_room){0};
    if (courier->room.outboxes.count)
        return;
    TABLE_ZEROS(&courier->room.outboxes, team_size());
    TABLE_ZEROS(&courier->room.out, team_size());
    TABLE_ZEROS(&courier->room.in, team_size());
}

/* Gives each parcel, whose size is set, its room at the end of `store`. */
static void lay_out(struct parcel *parcels, byte_table *store)
{
    size_t total = store->count;
    for (int process = 0; process < team_size(); process++)
        total += parcels[process].size;
    TABLE_RESERVE(store, total + 1);
    for (int process = 0; process < team_size(); process++) {
        parcels[process].bytes = store->at + store->count;
        store->count += parcels[process].size;
    }
}

static void receive_all(struct courier *courier)
{
    courier->room.answers.count = 0;
    if (courier->hear)
        TABLE_RESERVE(&courier->room.answers,
                      courier->room.inbox.count / courier->record_size * courier->answer_size);
    TABLE_RESERVE(&courier->room.answers, 1);
    char *answer = courier->room.answers.at;
    for (size_t at = 0; at < courier->room.inbox.count; answer += courier->answer_size) {
        const void *record = courier->room.inbox.at + at;
        courier->receive(courier->context, record, answer);
        at += courier->record_size ? courier->record_size : *(const uint32_t *)record;
    }
}

/* Answers return in the order of their records, so they need no labels. */
static void return_answers(struct courier *courier)
{
    for (int process = 0; process < team_size(); process++) {
        courier->room.out.at[process].size =
            courier->room.in.at[process].size / courier->record_size * courier->answer_size;
        courier->room.in.at[process].size =
            courier->room.outboxes.at[process].count / courier->record_size * courier->answer_size;
    }
    courier->room.inbox.count = 0;
    lay_out(courier->room.out.at, &courier->room.answers);
    lay_out(courier->room.in.at, &courier->room.inbox);
    team_deliver(courier->room.out.at, courier->room.in.at);

    const char *answer = courier->room.inbox.at;
    TABLE_EACH (outbox, &courier->room.outboxes)
        for (size_t at = 0; at < outbox->count; at += courier->record_size, answer += courier->answer_size)
            courier->hear(courier->context, outbox->at + at, answer);
}

bool courier_round(struct courier *courier, bool more)
{
    for (int process = 0; process < team_size(); process++)
        courier->room.out.at[process] =
            (struct parcel){courier->room.outboxes.at[process].at, courier->room.outboxes.at[process].count};
    team_announce(courier->room.out.at, courier->room.in.at);
    courier->room.inbox.count = 0;
    lay_out(courier->room.in.at, &courier->room.inbox);
    team_deliver(courier->room.out.at, courier->room.in.at);
    receive_all(courier);
    if (courier->hear)
        return_answers(courier);

    /* A box keeps more than its share of room only while in use, so that all together stay near a round's
     * size. */
    TABLE_EACH (outbox, &courier->room.outboxes) {
        if (outbox->count < outbox->capacity / 8 &&
            outbox->capacity > 4 * batch_sizes.round_bytes / (size_t)team_size())
            TABLE_FREE(outbox);
        outbox->count = 0;
    }
    courier->sent = 0;
    return team_combine(TEAM_OR, more);
}

void courier_close(struct courier *courier)
{
    while (courier_round(courier, false))
        continue;
    vacant = courier->room;
}

void courier_free_buffers(void)
{
    TABLE_EACH (outbox, &vacant.outboxes)
        TABLE_FREE(outbox);
    TABLE_FREE(&vacant.outboxes);
    TABLE_FREE(&vacant.out);
    TABLE_FREE(&vacant.in);
    TABLE_FREE(&vacant.inbox);
    TABLE_FREE(&vacant.answers);
}

void gather_bytes(const void *bytes, size_t size, byte_table *all)
{
    TABLE(struct parcel) out = {0}, in = {0};
    TABLE_ZEROS(&out, team_size());
    TABLE_ZEROS(&in, team_size());
    out.at[0] = (struct parcel){(char *)bytes, size};
    team_announce(out.at, in.at);
    lay_out(in.at, all);
    team_deliver(out.at, in.at);
    TABLE_FREE(&out);
    TABLE_FREE(&in);
}
