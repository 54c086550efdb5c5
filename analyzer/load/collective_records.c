/* Reads the record that ends a collective, and gives each collective its number. */
#include "analyzer/load/traffic_builder.h"

#include "analyzer/support/sort.h"
#include "common/min_max.h"

#include <otf2/OTF2_Events.h>

enum { OPERATIONS = 32 };

static unsigned kind_on_comm(uint8_t operation)
{
    switch (operation) {
    case OTF2_COLLECTIVE_OP_BARRIER:
        return MATCH_BARRIER;
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV:
        return MATCH_BROADCAST;
    case OTF2_COLLECTIVE_OP_REDUCE:
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV:
        return MATCH_REDUCE;
    case OTF2_COLLECTIVE_OP_SCAN:
    case OTF2_COLLECTIVE_OP_EXSCAN:
        return MATCH_SCAN;
    case OTF2_COLLECTIVE_OP_CREATE_HANDLE:
        return MATCH_COMM_CREATE;
    default:
        return operation < OTF2_COLLECTIVE_OP_CREATE_HANDLE ? MATCH_NXN : COLLECTIVE_PLAIN;
    }
}

static unsigned kind_on_window(uint8_t operation)
{
    switch (operation) {
    case OTF2_COLLECTIVE_OP_BARRIER:
        return MATCH_FENCE;
    case OTF2_COLLECTIVE_OP_CREATE_HANDLE:
    case OTF2_COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE:
        return MATCH_WIN_CREATE;
    case OTF2_COLLECTIVE_OP_DESTROY_HANDLE:
    case OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE:
        return MATCH_WIN_FREE;
    default:
        return COLLECTIVE_PLAIN;
    }
}

/* Divides the bytes of `pairs` equal transfers, of which MPI_IN_PLACE leaves `pairs_in_place`. */
static uint64_t one_transfer(const struct event *event, bool ours, uint64_t bytes, uint32_t pairs,
                             uint32_t pairs_in_place)
{
    if (!pairs_in_place)
        return bytes / pairs;
    /* Other recorders do not say which it was, so take the reading that gives whole 4-byte elements. */
    const bool in_place = ours
                              ? event_has(event, ATTRIBUTE_IN_PLACE)
                              : bytes % pairs_in_place == 0 &&
                                    (bytes % pairs || (bytes / pairs % 4 && bytes / pairs_in_place % 4 == 0));
    return bytes / (in_place ? pairs_in_place : pairs);
}

/* Records count the bytes to and from all members, and leave out a rank's own when it is in place. */
static uint64_t bytes_per_pair(const struct event *event, const struct collective *collective,
                               const struct definitions *definitions)
{
    const uint32_t members = scope_size(definitions, event->scope);
    const bool ours = definitions->ours;
    const uint64_t both = event->sent + event->received;
    switch (collective->kind) {
    case MATCH_BROADCAST:
        return event->received || members < 2 ? event->received : event->sent / (members - 1);
    case MATCH_REDUCE:
        return event->sent || members < 2 ? event->sent : event->received / (members - 1);
    case MATCH_SCAN:
        if (event->mode == OTF2_COLLECTIVE_OP_SCAN)
            return one_transfer(event, ours, both, members + 1, members - 1);
        return members > 1 ? both / (members - 1) : 0;
    default:
        return one_transfer(event, ours, event->received, members, members - 1);
    }
}

static bool find_root(struct traffic_builder *builder, const struct event *event,
                      struct collective *collective)
{
    if (scope_is_inter(&builder->timeline->trace->definitions, event->scope)) {
        collective->is_root = event->peer == OTF2_COLLECTIVE_ROOT_SELF;
        return true;
    }
    const uint32_t root = traffic_peer(builder, event->scope, event->peer);
    collective->root = root;
    collective->is_root = root == builder->timeline->rank;
    return root != ID_NONE;
}

void describe_collective(struct traffic_builder *builder, const struct event *event,
                         struct collective *collective)
{
    struct trace *trace = builder->timeline->trace;
    const uint32_t rank = builder->timeline->rank;
    if (event->scope == ID_NONE || member_side(trace->membership, event->scope, rank) < 0) {
        collective->kind = COLLECTIVE_VOID;
        traffic_reject(builder);
        return;
    }
    collective->scope = event->scope;
    collective->operation = event->mode % OPERATIONS;
    collective->kind =
        event->kind == EVENT_RMA_COLLECTIVE_END ? kind_on_window(event->mode) : kind_on_comm(event->mode);
    /* Newer Score-P versions record the making of MPI_COMM_WORLD in MPI_Init. */
    const enum call_role role = activity_at(trace, collective->start)->role;
    if (role == ROLE_INIT || role == ROLE_FINALIZE)
        collective->kind = COLLECTIVE_PLAIN;
    if ((collective->kind == MATCH_BROADCAST || collective->kind == MATCH_REDUCE) &&
        !find_root(builder, event, collective)) {
        collective->kind = COLLECTIVE_OPEN;
        traffic_reject(builder);
    }
    collective->sends = event->sent > 0;
    collective->receives = event->received > 0;
    if (!event->sent && !event->received)
        return;
    collective->bytes = (uint32_t)min_u64(bytes_per_pair(event, collective, &trace->definitions), UINT32_MAX);
    struct activity_counts *counts = traffic_counts(builder, collective->start);
    counts->bytes_sent += event->sent;
    counts->bytes_received += event->received;
    if (collective->bytes >= LARGE_TRANSFER_BYTES)
        measures_add_bytes(&trace->measures, collective->done, max_u64(event->sent, event->received), false);
}

/* Drops the records that stand for nothing, and lists the scopes of the others. */
static void number_in_order(struct traffic_builder *builder, size_t first, id_table *scopes)
{
    struct traffic *traffic = &builder->timeline->trace->traffic;
    size_t kept = first;
    for (size_t i = first; i < traffic->collectives.count; i++) {
        struct collective collective = traffic->collectives.at[i];
        struct scope_tally *tally = &builder->per_scope.at[collective.scope];
        const uint32_t places = collective.kind == COLLECTIVE_SKIPPED ? collective.bytes : 1;
        if (collective.kind == COLLECTIVE_VOID || collective.kind == MATCH_NEIGHBOR || !places)
            continue;
        if (places > INT32_MAX - tally->numbers) {
            tally->numbers = INT32_MAX;
            traffic_reject(builder);
            continue;
        }
        if (!tally->records++)
            TABLE_PUSH(scopes, collective.scope);
        tally->numbers += places;
        collective.number = tally->numbers - 1;
        traffic->collectives.at[kept++] = collective;
    }
    traffic->collectives.count = kept;
}

/* A counting sort. The scope with the most records moves within the table, so that only the others are
 * copied. */
static void sort_by_scope(struct traffic_builder *builder, size_t first, const id_table *scopes)
{
    struct traffic *traffic = &builder->timeline->trace->traffic;
    struct collective *records = traffic->collectives.at;
    struct scope_tally *tallies = builder->per_scope.at;
    uint32_t largest = scopes->at[0];
    size_t place = first;
    TABLE_EACH (scope, scopes) {
        largest = tallies[*scope].records > tallies[largest].records ? *scope : largest;
        tallies[*scope].next_place = place;
        place += tallies[*scope].records;
    }
    builder->unsorted.count = 0;
    size_t kept = first;
    for (size_t i = first; i < traffic->collectives.count; i++) {
        if (records[i].scope == largest)
            records[kept++] = records[i];
        else
            TABLE_PUSH(&builder->unsorted, records[i]);
    }
    memmove(records + tallies[largest].next_place, records + first, (kept - first) * sizeof *records);
    TABLE_EACH (record, &builder->unsorted)
        records[tallies[record->scope].next_place++] = *record;
}

void number_collectives(struct traffic_builder *builder, size_t first)
{
    if (!builder->per_scope.count)
        TABLE_ZEROS(&builder->per_scope, builder->timeline->trace->definitions.scopes.count);
    id_table scopes = {0};
    number_in_order(builder, first, &scopes);
    SORT(scopes.at, scopes.count, leading_u32, NULL);
    if (scopes.count > 1)
        sort_by_scope(builder, first, &scopes);
    TABLE_EACH (scope, &scopes)
        builder->per_scope.at[*scope] = (struct scope_tally){0};
    TABLE_FREE(&scopes);
}
