#include "analyzer/clocks/corridor.h"

#include "common/id_map.h"

#include <string.h>

enum { SLACK_HALVINGS = 12 };

/* Such a cycle has a negative length. */
static bool parents_form_cycle(struct corridor *corridor)
{
    uint32_t *visits = corridor->visits.at;
    memset(visits, 0, corridor->hosts * sizeof *visits);
    for (uint32_t start = 0; start < corridor->hosts; start++) {
        uint32_t host = start;
        for (; host != ID_NONE && !visits[host]; host = corridor->parents.at[host])
            visits[host] = start + 1;
        if (host != ID_NONE && visits[host] == start + 1)
            return true;
    }
    return false;
}

/* Lowers offsets as little as the bounds allow; if `negated`, they stand for their negatives, and so are
 * raised. False when the bounds contradict each other. */
static bool relax(struct corridor *corridor, int64_t *offsets, bool negated)
{
    memset(corridor->parents.at, 0xff, corridor->hosts * sizeof(uint32_t));
    for (uint32_t round = 0; round <= corridor->hosts; round++) {
        bool changed = false;
        TABLE_EACH (bound, &corridor->bounds) {
            const uint32_t known = negated ? bound->from : bound->to;
            const uint32_t limited = negated ? bound->to : bound->from;
            const int64_t limit = offsets[known] + bound->delay + corridor->slack;
            if (offsets[known] != UNBOUNDED && limit < offsets[limited]) {
                offsets[limited] = limit;
                corridor->parents.at[limited] = known;
                changed = true;
            }
        }
        if (!changed || parents_form_cycle(corridor))
            return !changed;
    }
    return false;
}

static bool holds_with(struct corridor *corridor, int64_t slack)
{
    corridor->slack = slack;
    memset(corridor->spare.at, 0, corridor->hosts * sizeof(int64_t));
    return relax(corridor, corridor->spare.at, false);
}

static void find_slack(struct corridor *corridor)
{
    if (holds_with(corridor, 0))
        return;
    int64_t too_little = 0;
    int64_t enough = 0;
    TABLE_EACH (bound, &corridor->bounds)
        enough = -bound->delay > enough ? -bound->delay : enough;
    for (int i = 0; i < SLACK_HALVINGS; i++) {
        const int64_t middle = too_little + (enough - too_little) / 2;
        *(holds_with(corridor, middle) ? &enough : &too_little) = middle;
    }
    corridor->slack = enough;
}

void corridor_solve(struct corridor *corridor, int64_t *lowest, int64_t *highest)
{
    TABLE_RESERVE(&corridor->parents, corridor->hosts);
    TABLE_RESERVE(&corridor->visits, corridor->hosts);
    TABLE_RESERVE(&corridor->spare, corridor->hosts);
    find_slack(corridor);
    for (uint32_t host = 0; host < corridor->hosts; host++)
        lowest[host] = highest[host] = host ? UNBOUNDED : 0;
    relax(corridor, highest, false);
    relax(corridor, lowest, true);
    for (uint32_t host = 0; host < corridor->hosts; host++)
        lowest[host] = -lowest[host];
}

/* The mean of two solutions is one too, and favours neither senders nor receivers. */
void corridor_reconcile(struct corridor *corridor, int64_t *offsets)
{
    int64_t *raised = corridor->spare.at;
    for (uint32_t host = 0; host < corridor->hosts; host++)
        raised[host] = -offsets[host];
    relax(corridor, offsets, false);
    relax(corridor, raised, true);
    for (uint32_t host = 0; host < corridor->hosts; host++)
        offsets[host] += (-raised[host] - offsets[host]) / 2;
}

void corridor_free(struct corridor *corridor)
{
    TABLE_FREE(&corridor->bounds);
    TABLE_FREE(&corridor->parents);
    TABLE_FREE(&corridor->visits);
    TABLE_FREE(&corridor->spare);
}

static int64_t clamped(int64_t value, int64_t lowest, int64_t highest)
{
    return value < lowest ? lowest : value > highest ? highest : value;
}

/* Draws a straight line from `first` to `last`, or a level one. Returns the place where it misses its range
 * by most, pinned to that range, or `last` + 1. */
static size_t draw_line(const int64_t *lowest, const int64_t *highest, size_t first, size_t last, bool level,
                        int64_t *values)
{
    const double slope = level ? 0 : (double)(values[last] - values[first]) / (double)(last - first);
    size_t worst = last + 1;
    int64_t worst_miss = 0;
    for (size_t i = first + 1; i < last + level; i++) {
        values[i] = values[first] + (int64_t)(slope * (double)(i - first));
        const int64_t miss = values[i] < lowest[i] ? lowest[i] - values[i] : values[i] - highest[i];
        if (miss > worst_miss) {
            worst = i;
            worst_miss = miss;
        }
    }
    if (worst_miss)
        values[worst] = clamped(values[worst], lowest[worst], highest[worst]);
    return worst;
}

static void tighten(const int64_t *lowest, const int64_t *highest, size_t first, size_t last, bool level,
                    int64_t *values)
{
    for (size_t pin; first < last && (pin = draw_line(lowest, highest, first, last, level, values)) <= last;
         first = pin)
        tighten(lowest, highest, first, pin, false, values);
}

void thread_corridors(const int64_t *lowest, const int64_t *highest, size_t count, bool open_end,
                      int64_t *values)
{
    values[0] = clamped(0, lowest[0], highest[0]);
    values[count - 1] = clamped(0, lowest[count - 1], highest[count - 1]);
    tighten(lowest, highest, 0, count - 1, open_end, values);
}
