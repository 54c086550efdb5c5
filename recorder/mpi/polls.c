#include "recorder/mpi/polls.h"

#include "recorder/measure/counters.h"

/* A poll is worth skipping only if it is shorter than 1 / SHORT_POLLS_PER_GAP of the gap that ends a run. */
enum { POLLS_BEFORE_QUICK = 16, QUICK_POLLS_IN_A_ROW = 100, SHORT_POLLS_PER_GAP = 2000 };

static uint32_t find_site(const struct thread_state *state)
{
    uint32_t index = 0;
    while (index < state->polls.site_count && (state->polls.sites[index].region != state->region ||
                                               state->polls.sites[index].callpath != state->callpath))
        index++;
    return index;
}

/* Two call paths may end in one place at one depth. Neither is ever quick then. */
static void learn_origin(struct quick_site *sites, uint32_t count, uint32_t index, struct poll_origin origin)
{
    sites[index].origin = origin;
    for (uint32_t i = 0; i < count; i++)
        if (i != index && is_same_origin(sites[i].origin, origin)) {
            sites[i].is_ambiguous = sites[index].is_ambiguous = true;
            sites[i].credit = 0;
        }
}

static uint32_t add_site(const struct call *call)
{
    struct thread_state *state = call->thread->state;
    struct poll_run *run = &state->polls;
    if (run->site_count == MAX_POLL_SITES)
        thread_end_polls(call->thread);
    const uint32_t index = (uint32_t)run->site_count;
    if (!index)
        run->first = call->enter;
    run->sites[index] = (struct poll_site){.region = state->region, .callpath = state->callpath};
    mpi_of(call->thread)->quick_sites[index] = (struct quick_site){.function = call->function};
    return index;
}

void fold_timed_poll(struct call *call, struct poll_origin origin)
{
    struct thread *thread = call->thread;
    struct poll_run *run = &thread->state->polls;
    call->leave = clock_now();
    call->saved_errno = *thread->errno_at;
    if (call->leave < call->enter)
        call->leave = call->enter;
    if (call->enter - run->last >= recording.poll_gap)
        thread_end_polls(thread);

    uint32_t index = find_site(thread->state);
    if (index == run->site_count)
        index = add_site(call);
    if (COUNTING && call->recorded)
        counters_follow_poll(thread, call->enter, !run->site_count);
    struct quick_site *quick = &mpi_of(thread)->quick_sites[index];
    quick->ticks = call->leave - call->enter;
    run->sites[index].count++;
    run->sites[index].ticks += quick->ticks;
    PUBLISH(run->last, call->leave);
    if (index == run->site_count)
        __atomic_store_n(&run->site_count, index + 1, __ATOMIC_RELEASE);

    learn_origin(mpi_of(thread)->quick_sites, (uint32_t)run->site_count, index, origin);
    if (run->sites[index].count >= POLLS_BEFORE_QUICK && !quick->is_ambiguous && !COUNTING &&
        quick->ticks < recording.poll_gap / SHORT_POLLS_PER_GAP)
        quick->credit = QUICK_POLLS_IN_A_ROW;
    call_finish(call);
}
