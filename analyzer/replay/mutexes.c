/* OpenMP locks and critical sections. A wait is divided among the threads that held the lock meanwhile. */
#include "analyzer/replay/threads.h"

/* Of a longer queue, the oldest holder that is looked at takes the rest. */
enum { MAX_HOLDERS = 1024 };

static void judge_acquisition(struct thread_replay *threads, uint32_t call, const id_table *releases)
{
    const struct trace *trace = threads->trace;
    struct match match = match_of(trace, MATCH_MUTEX, call);
    size_t i = releases->count;
    while (i && releases->count - i < MAX_HOLDERS && trace->times.at[releases->at[i - 1]] > match.enter)
        i--;
    for (; i < releases->count; i++) {
        const uint32_t release = releases->at[i];
        if (i + 1 < releases->count &&
            trace->activity_of.at[releases->at[i + 1]] == trace->activity_of.at[release])
            continue;
        match.partner = moment_at(threads, release);
        replay_match(threads->replay, threads->rank, call, &match, false);
        match.enter = later(match.enter, match.partner.time);
    }
}

void replay_mutexes(struct thread_replay *threads)
{
    choose_steps(threads, STEP_ACQUIRE, STEP_RELEASE);
    id_table releases = {0}; /* of this lock so far */
    TABLE_EACH (step, &threads->chosen) {
        if (step > threads->chosen.at && step[-1].id != step->id)
            releases.count = 0;
        if (step->kind == STEP_RELEASE)
            TABLE_PUSH(&releases, step->segment);
        else
            judge_acquisition(threads, step->segment, &releases);
    }
    TABLE_FREE(&releases);
}
