#include "common/journal/journal.h"

#include "common/symbols/debug_sections.h"

#include <stdlib.h>

struct loading {
    struct journal *journal;
    const struct journal_files *files;
    uint32_t count;
};

static void load_ranks(void *context)
{
    const struct loading *loading = context;
    struct journal *journal = loading->journal;
    struct stack_table *stacks = stack_table_new();
    journal->ranks = calloc(loading->count + 1, sizeof *journal->ranks);
    journal->table.out_of_memory |= !stacks || !journal->ranks;
    for (; stacks && journal->ranks && journal->count < loading->count; journal->count++) {
        struct traced_rank *rank = &journal->ranks[journal->count];
        *rank = (struct traced_rank){.rank = journal->first + journal->count,
                                     .rank_count = loading->files->rank_count,
                                     .table = &journal->table};
        rank_load(rank, loading->files, stacks);
        if (journal->rate == 0)
            journal->rate = rank_clock_rate(rank);
    }
    stack_table_free(stacks);
}

void journal_load_alone(struct journal *journal, const struct journal_files *files, uint32_t first,
                        uint32_t end)
{
    journal->first = first;
    if (!debug_sections_guarded(load_ranks, &(struct loading){journal, files, end - first}))
        journal->table.out_of_memory = true;
}

static void keep_first_rate(void *lower, const void *higher)
{
    if (*(double *)lower == 0)
        *(double *)lower = *(const double *)higher;
}

bool journal_load(struct journal *journal, const struct journal_files *files, uint32_t first, uint32_t end,
                  struct failure *failure)
{
    journal_load_alone(journal, files, first, end);
    all_combine(&journal->rate, sizeof journal->rate, keep_first_rate);
    return journal_unify(journal, failure) &&
           (journal->rate != 0 || failed(failure, "no rank left a readable journal"));
}

bool journal_unify(struct journal *journal, struct failure *failure)
{
    if (!definitions_unify(&journal->table))
        failed(failure, "out of memory");
    return share_failure(failure);
}

void journal_free(struct journal *journal)
{
    for (uint32_t i = 0; i < journal->count; i++)
        rank_free(&journal->ranks[i]);
    free(journal->ranks);
    definitions_free(&journal->table);
    *journal = (struct journal){0};
}
