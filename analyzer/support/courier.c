#include "analyzer/support/courier.h"

void courier_open(struct courier *courier)
{
    courier->me = team_me();
    courier->sent = 0;
    TABLE_ZEROS(&courier->outboxes, team_size());
    TABLE_ZEROS(&courier->out, team_size());
    TABLE_ZEROS(&courier->in, team_size());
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
    courier->answers.count = 0;
    if (courier->hear)
        TABLE_RESERVE(&courier->answers, courier->inbox.count / courier->record_size * courier->answer_size);
    TABLE_RESERVE(&courier->answers, 1);
    char *answer = courier->answers.at;
    for (size_t at = 0; at < courier->inbox.count; answer += courier->answer_size) {
        const void *record = courier->inbox.at + at;
        courier->receive(courier->context, record, answer);
        at += courier->record_size ? courier->record_size : *(const uint32_t *)record;
    }
}

/* Answers return in the order of their records, so they need no labels. */
static void return_answers(struct courier *courier)
{
    for (int process = 0; process < team_size(); process++) {
        courier->out.at[process].size =
            courier->in.at[process].size / courier->record_size * courier->answer_size;
        courier->in.at[process].size =
            courier->outboxes.at[process].count / courier->record_size * courier->answer_size;
    }
    courier->inbox.count = 0;
    lay_out(courier->out.at, &courier->answers);
    lay_out(courier->in.at, &courier->inbox);
    team_deliver(courier->out.at, courier->in.at);

    const char *answer = courier->inbox.at;
    TABLE_EACH (outbox, &courier->outboxes)
        for (size_t at = 0; at < outbox->count; at += courier->record_size, answer += courier->answer_size)
            courier->hear(courier->context, outbox->at + at, answer);
}

bool courier_round(struct courier *courier, bool more)
{
    for (int process = 0; process < team_size(); process++)
        courier->out.at[process] =
            (struct parcel){courier->outboxes.at[process].at, courier->outboxes.at[process].count};
    team_announce(courier->out.at, courier->in.at);
    courier->inbox.count = 0;
    lay_out(courier->in.at, &courier->inbox);
    team_deliver(courier->out.at, courier->in.at);
    receive_all(courier);
    if (courier->hear)
        return_answers(courier);

    /* A box keeps its room only while it is in use, so that all boxes together stay near one round's size. */
    TABLE_EACH (outbox, &courier->outboxes) {
        if (outbox->count < outbox->capacity / 8)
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
    TABLE_EACH (outbox, &courier->outboxes)
        TABLE_FREE(outbox);
    TABLE_FREE(&courier->outboxes);
    TABLE_FREE(&courier->out);
    TABLE_FREE(&courier->in);
    TABLE_FREE(&courier->inbox);
    TABLE_FREE(&courier->answers);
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
