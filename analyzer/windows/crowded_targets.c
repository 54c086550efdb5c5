/* Finds the targets that many ranks access. Each process sums up its own origins, the targets' owners add
 * those sums, and then answer for each. */
#include "analyzer/support/exchange.h"
#include "analyzer/windows/examination.h"

#include <math.h>

/* A hot target gets the lesser of these. */
#define HOT_SHARE 0.75 /* of its window's operations */
#define HOT_TIMES_MEAN 3.0

struct target_use {
    uint64_t operations;
    uint32_t scope, target;
    uint32_t word; /* as in struct operations */
    uint32_t origins, updaters;
    uint32_t kinds;
    uint32_t last_origin, its_kinds;
};

struct uses {
    struct id_map ids;
    TABLE(struct target_use) all;
};

struct census {
    const struct trace *trace;
    struct crowded_targets *crowded;
    struct uses of_origins, of_targets;
    TABLE(uint64_t) operations; /* by scope */
};

enum { IS_HOT = 1, IS_COUNTER = 2 };

static struct target_use *use_of(struct uses *uses, uint32_t scope, uint32_t target, uint32_t word)
{
    const uint32_t index = index_for(&uses->ids, id_pair(scope, target));
    if (index == uses->all.count)
        TABLE_PUSH(&uses->all, (struct target_use){
                                   .scope = scope, .target = target, .word = word, .last_origin = ID_NONE});
    struct target_use *use = &uses->all.at[index];
    use->word = use->word == word ? word : NO_WORD;
    return use;
}

static bool updates(uint32_t kinds)
{
    return kinds & 1U << OPERATION_FETCH || (kinds & READING_OPERATIONS && kinds & ~READING_OPERATIONS);
}

static void count_operation(struct census *census, uint32_t origin, const struct access *access)
{
    struct target_use *use = use_of(&census->of_origins, access->scope, access->peer, access->word);
    if (use->last_origin != origin) {
        use->origins++;
        use->last_origin = origin;
        use->its_kinds = 0;
    }
    const bool updated = updates(use->its_kinds);
    use->its_kinds |= 1U << access->operation;
    use->updaters += !updated && updates(use->its_kinds);
    use->kinds |= use->its_kinds;
    use->operations++;
    census->operations.at[access->scope]++;
}

static void add_use(void *census, const void *record, void *answer)
{
    (void)answer;
    const struct target_use *part = record;
    struct target_use *use =
        use_of(&((struct census *)census)->of_targets, part->scope, part->target, part->word);
    use->operations += part->operations;
    use->origins += part->origins;
    use->updaters += part->updaters;
    use->kinds |= part->kinds;
}

/* A word that is swapped is a lock. */
static void judge_use(void *context, const void *record, void *answer)
{
    struct census *census = context;
    const struct target_use *part = record;
    const struct target_use *use = use_of(&census->of_targets, part->scope, part->target, part->word);
    const double share =
        fmin(HOT_SHARE, HOT_TIMES_MEAN / scope_size(&census->trace->definitions, use->scope));
    const bool is_hot =
        use->origins > 1 && (double)use->operations >= share * (double)census->operations.at[use->scope];
    const bool is_counter = use->updaters > 1 && use->word != NO_WORD && !(use->kinds & 1U << OPERATION_SWAP);
    const uint64_t verdict = (is_hot ? IS_HOT : 0) | (is_counter ? IS_COUNTER : 0);
    memcpy(answer, &verdict, sizeof verdict);
}

static void take_verdict(void *census, const void *record, const void *answer)
{
    struct crowded_targets *crowded = ((struct census *)census)->crowded;
    const struct target_use *use = record;
    const uint64_t verdict = *(const uint64_t *)answer;
    if (verdict)
        require_memory(id_map_put(verdict & IS_COUNTER ? &crowded->counters : &crowded->hot,
                                  id_pair(use->scope, use->target), 0));
}

static void send_uses(struct census *census, struct exchange exchange)
{
    exchange.record_size = sizeof(struct target_use);
    exchange.context = census;
    exchange_open(&exchange);
    TABLE_EACH (use, &census->of_origins.all)
        exchange_send(&exchange, census->trace->owner_of_rank.at[use->target], use, sizeof *use);
    exchange_close(&exchange);
}

static void uses_free(struct uses *uses)
{
    id_map_free(&uses->ids);
    TABLE_FREE(&uses->all);
}

void find_crowded_targets(struct crowded_targets *crowded, const struct trace *trace)
{
    struct census census = {.trace = trace, .crowded = crowded};
    TABLE_ZEROS(&census.operations, trace->definitions.scopes.count);
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++)
        for (size_t i = traffic_of(trace, rank)->accesses; i < traffic_of(trace, rank + 1)->accesses; i++)
            if (trace->traffic.accesses.at[i].kind == ACCESS_OPERATION)
                count_operation(&census, rank, &trace->traffic.accesses.at[i]);
    all_reduce(REDUCE_SUM, census.operations.at, census.operations.count);
    send_uses(&census, (struct exchange){.receive = add_use});
    send_uses(&census, (struct exchange){.answer_size = sizeof(uint64_t),
                                         .receive = judge_use,
                                         .take_answer = take_verdict});
    uses_free(&census.of_origins);
    uses_free(&census.of_targets);
    TABLE_FREE(&census.operations);
}
