#include "analyzer/load/selection.h"

#include "analyzer/support/parallel.h"
#include "common/quantity.h"

static bool select_ranks(struct selection *selection, const char *list)
{
    for (const char *rest = list; *rest || rest == list;) {
        uint32_t first;
        uint32_t last;
        if (!next_rank_range(&rest, &first, &last))
            return fail_later("--ranks needs a list such as 0-3,8, not '%s'", list);
        if (last >= selection->ranks.count)
            return fail_later("--ranks names rank %u, but the trace has ranks 0-%zu", last,
                              selection->ranks.count - 1);
        for (uint32_t rank = first; rank <= last; rank++)
            selection->ranks.at[rank] = true;
    }
    return true;
}

static tick time_after_init(const struct trace *trace, double seconds)
{
    const double ticks = seconds * (double)trace->definitions.ticks_per_second + 0.5;
    return ticks < 0x1p62 ? trace->first_init_leave + (tick)ticks : UINT64_MAX;
}

bool selection_make(struct selection *selection, const struct trace *trace, const char *ranks, double start,
                    double length)
{
    const size_t count = trace->definitions.ranks.count;
    *selection = (struct selection){.from = length > 0 ? time_after_init(trace, start) : 0,
                                    .to = length > 0 ? time_after_init(trace, start + length) : UINT64_MAX,
                                    .rank_list = ranks,
                                    .has_window = length > 0,
                                    .restricted = ranks || length > 0,
                                    .bin_ranks = (uint32_t)((count + MAX_BINS - 1) / MAX_BINS)};
    selection->begin = later(selection->from, trace->wall_begin);
    selection->end = earlier(selection->to, trace->wall_end);
    TABLE_ZEROS(&selection->ranks, count);
    if (ranks && !select_ranks(selection, ranks))
        return false;
    TABLE_EACH (selected, &selection->ranks) {
        *selected |= !ranks;
        selection->rank_count += *selected;
    }
    if (length > 0 && selection->begin >= selection->end)
        return fail_later("--window %g:%g lies outside the trace, which covers %g to %g s after MPI_Init",
                          start, length,
                          seconds_of(trace, (double)(trace->wall_begin - trace->first_init_leave)),
                          seconds_of(trace, (double)(trace->wall_end - trace->first_init_leave)));
    return true;
}

void selection_free(struct selection *selection)
{
    TABLE_FREE(&selection->ranks);
}
