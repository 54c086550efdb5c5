#include "analyzer/replay/epochs.h"

#include "analyzer/load/window_calls.h"

/* Indices here are one more than they are, so that 0 is none. An epoch is open if it began after the last
 * pause. */
struct target_state {
    uint32_t fence_traffic, start, lock;
};

struct span_of_entries {
    size_t first, end;
    bool open;
};

struct window_state {
    uint32_t collectives;
    struct span_of_entries start, post;
    uint32_t lock_all;      /* its call */
    uint32_t lock_all_last; /* its newest epoch */
};

struct follower {
    struct epochs *epochs;
    struct replay *replay;
    const struct trace *trace;
    uint32_t rank;
    struct id_map window_ids, target_ids;
    TABLE(struct window_state) windows;
    TABLE(struct target_state) targets;
    struct id_map operations; /* those of open lock epochs, to their epoch */
    uint32_t open_locks;
};

static struct window_state *window_of(struct follower *follower, uint32_t scope)
{
    const uint32_t index = index_for(&follower->window_ids, scope);
    if (index == follower->windows.count)
        TABLE_PUSH(&follower->windows, (struct window_state){0});
    return &follower->windows.at[index];
}

static struct target_state *target_of(struct follower *follower, uint32_t scope, uint32_t peer)
{
    const uint32_t index = index_for(&follower->target_ids, id_pair(scope, peer));
    if (index == follower->targets.count)
        TABLE_PUSH(&follower->targets, (struct target_state){0});
    return &follower->targets.at[index];
}

/* An epoch with one end missing. */
static void count_torn(struct follower *follower)
{
    const uint64_t state = follower->trace->rank_states.at[follower->rank];
    problem_add(&follower->replay->problems,
                state & (RANK_WAS_PAUSED | RANK_ENDS_PAUSED) ? PROBLEM_LEFT_OUT : PROBLEM_UNMATCHED_EPOCHS,
                follower->rank);
}

static void add_lock_call(struct epochs *epochs, uint32_t index, uint32_t call)
{
    if (epochs->locks.at[index].last_call != call)
        TABLE_PUSH(&epochs->lock_calls, (struct lock_call){call, index});
    epochs->locks.at[index].last_call = call;
}

static void open_lock_epoch(struct follower *follower, const struct access *access, uint32_t lock_call,
                            uint32_t sibling)
{
    struct epochs *epochs = follower->epochs;
    TABLE_PUSH(&epochs->locks, (struct lock_epoch){.origin = follower->rank,
                                                   .target = access->peer,
                                                   .scope = access->scope,
                                                   .lock = lock_call,
                                                   .sibling = sibling,
                                                   .exclusive = access->kind == ACCESS_LOCK_EXCLUSIVE});
    target_of(follower, access->scope, access->peer)->lock = (uint32_t)epochs->locks.count;
    add_lock_call(epochs, (uint32_t)epochs->locks.count - 1, lock_call);
}

/* Some recorders note both the request and the grant of one lock. */
static void lock(struct follower *follower, const struct access *access)
{
    struct window_state *window = window_of(follower, access->scope);
    const bool held =
        access->peer == ID_NONE ? window->lock_all : target_of(follower, access->scope, access->peer)->lock;
    if (held)
        return;
    follower->open_locks++;
    if (access->peer == ID_NONE) {
        window->lock_all = access->call;
        window->lock_all_last = 0;
    } else {
        open_lock_epoch(follower, access, access->call, 0);
    }
}

static void unlock(struct follower *follower, const struct access *access)
{
    struct window_state *window = window_of(follower, access->scope);
    const bool all = access->peer == ID_NONE;
    uint32_t next = all ? window->lock_all_last : target_of(follower, access->scope, access->peer)->lock;
    if (all ? !window->lock_all : !next || window->lock_all) {
        count_torn(follower);
        return;
    }
    for (; next; next = follower->epochs->locks.at[next - 1].sibling) {
        add_lock_call(follower->epochs, next - 1, access->call);
        follower->epochs->locks.at[next - 1].unlock = access->call;
        target_of(follower, access->scope, follower->epochs->locks.at[next - 1].target)->lock = 0;
    }
    window->lock_all = 0;
    if (!--follower->open_locks && follower->operations.count > 1024)
        id_map_free(&follower->operations);
}

static void operate_between_fences(struct follower *follower, const struct access *access,
                                   struct target_state *target, tick leave)
{
    struct epochs *epochs = follower->epochs;
    const uint32_t number = window_of(follower, access->scope)->collectives;
    if (!target->fence_traffic || epochs->fence_traffic.at[target->fence_traffic - 1].number != number) {
        TABLE_PUSH(&epochs->fence_traffic,
                   (struct fence_traffic){0, follower->rank, access->peer, access->scope, number});
        target->fence_traffic = (uint32_t)epochs->fence_traffic.count;
    }
    struct fence_traffic *traffic = &epochs->fence_traffic.at[target->fence_traffic - 1];
    traffic->last_operation = later(traffic->last_operation, leave);
}

static void operate(struct follower *follower, const struct access *access)
{
    struct epochs *epochs = follower->epochs;
    struct window_state *window = window_of(follower, access->scope);
    struct target_state *target = target_of(follower, access->scope, access->peer);
    const tick leave = later(leave_of(follower->trace, follower->rank, access->call).time, 1);
    if (window->lock_all && !target->lock) {
        open_lock_epoch(follower, access, window->lock_all, window->lock_all_last);
        window->lock_all_last = target->lock;
    }
    if (target->lock) {
        add_lock_call(epochs, target->lock - 1, access->call);
        epochs->locks.at[target->lock - 1].operations |= 1U << access->operation;
        require_memory(
            id_map_put(&follower->operations, id_pair(access->scope, access->id), target->lock - 1));
    } else if (window->start.open && target->start > window->start.first) {
        TABLE_PUSH(&epochs->transfers, (struct transfer){target->start - 1, access->call});
        epochs->last_operations.at[target->start - 1] =
            later(epochs->last_operations.at[target->start - 1], leave);
    } else {
        operate_between_fences(follower, access, target, leave);
    }
}

static void finish_operation(struct follower *follower, const struct access *access)
{
    const uint64_t key = id_pair(access->scope, access->id);
    const uint32_t epoch = access->kind == ACCESS_OPERATION_GONE ? id_map_take(&follower->operations, key)
                                                                 : id_map_get(&follower->operations, key);
    if (epoch != ID_NONE && !follower->epochs->locks.at[epoch].unlock)
        add_lock_call(follower->epochs, epoch, access->call);
}

static void add_entry(struct epochs *epochs, bool is_start, struct message entry)
{
    TABLE_PUSH(is_start ? &epochs->starts : &epochs->posts, entry);
    if (is_start)
        TABLE_PUSH(&epochs->last_operations, 0);
}

static void open_active_epoch(struct follower *follower, const struct access *access)
{
    struct epochs *epochs = follower->epochs;
    const struct definitions *definitions = &follower->trace->definitions;
    const struct group *group = &definitions->groups.at[access->peer];
    const bool is_start = access->kind == ACCESS_START;
    struct window_state *window = window_of(follower, access->scope);
    struct span_of_entries *span = is_start ? &window->start : &window->post;
    if (span->open)
        count_torn(follower);
    span->first = is_start ? epochs->starts.count : epochs->posts.count;
    span->end = span->first + group->size;
    span->open = true;
    for (uint32_t i = 0; i < group->size; i++) {
        const uint32_t peer = group->self ? follower->rank : definitions->members.at[group->first + i];
        add_entry(epochs, is_start,
                  (struct message){.start = access->call, .scope = access->scope, .peer = peer});
        if (is_start)
            target_of(follower, access->scope, peer)->start = (uint32_t)epochs->starts.count;
    }
}

static void close_active_epoch(struct follower *follower, const struct access *access)
{
    struct window_state *window = window_of(follower, access->scope);
    struct span_of_entries *span = access->kind == ACCESS_COMPLETE ? &window->start : &window->post;
    struct message *entries =
        access->kind == ACCESS_COMPLETE ? follower->epochs->starts.at : follower->epochs->posts.at;
    if (!span->open)
        count_torn(follower);
    for (size_t i = span->first; span->open && i < span->end; i++)
        entries[i].done = access->call;
    span->open = false;
}

/* At a pause and at the end, whatever is open will never be seen to close. */
static void abandon_epochs(struct follower *follower)
{
    TABLE_EACH (window, &follower->windows) {
        follower->open_locks += window->start.open + window->post.open;
        *window = (struct window_state){.collectives = window->collectives};
    }
    TABLE_EACH (target, &follower->targets)
        target->lock = 0;
    for (; follower->open_locks; follower->open_locks--)
        count_torn(follower);
    id_map_free(&follower->operations);
}

static void follow(struct follower *follower, const struct access *access)
{
    switch (access->kind) {
    case ACCESS_OPERATION:
        operate(follower, access);
        break;
    case ACCESS_OPERATION_DONE:
    case ACCESS_OPERATION_GONE:
        finish_operation(follower, access);
        break;
    case ACCESS_COLLECTIVES:
        window_of(follower, access->scope)->collectives += access->id;
        break;
    case ACCESS_LOCK_SHARED:
    case ACCESS_LOCK_EXCLUSIVE:
        lock(follower, access);
        break;
    case ACCESS_UNLOCK:
        unlock(follower, access);
        break;
    case ACCESS_POST:
    case ACCESS_START:
        open_active_epoch(follower, access);
        break;
    case ACCESS_COMPLETE:
    case ACCESS_WAIT:
        close_active_epoch(follower, access);
        break;
    case ACCESS_SKIPPED_POSTS:
    case ACCESS_SKIPPED_STARTS:
        add_entry(
            follower->epochs, access->kind == ACCESS_SKIPPED_STARTS,
            (struct message){
                .done = access->id, .scope = access->scope, .kind = MESSAGE_SKIPPED, .peer = access->peer});
        break;
    case ACCESS_PAUSE:
        abandon_epochs(follower);
        break;
    default:
        break;
    }
}

static void epochs_find(struct epochs *epochs, struct replay *replay)
{
    const struct trace *trace = replay->trace;
    struct follower follower = {.epochs = epochs, .replay = replay, .trace = trace};
    for (follower.rank = trace->first_rank;; follower.rank++) {
        TABLE_PUSH(&epochs->of_rank,
                   (struct rank_epochs){epochs->starts.count, epochs->posts.count, epochs->transfers.count});
        if (follower.rank >= trace->end_rank)
            break;
        for (size_t i = traffic_of(trace, follower.rank)->accesses;
             i < traffic_of(trace, follower.rank + 1)->accesses; i++)
            follow(&follower, &trace->traffic.accesses.at[i]);
        abandon_epochs(&follower);
        id_map_free(&follower.window_ids);
        id_map_free(&follower.target_ids);
        follower.windows.count = follower.targets.count = 0;
    }
    TABLE_FREE(&follower.windows);
    TABLE_FREE(&follower.targets);
}

static void epochs_free(struct epochs *epochs)
{
    TABLE_FREE(&epochs->fence_traffic);
    TABLE_FREE(&epochs->starts);
    TABLE_FREE(&epochs->posts);
    TABLE_FREE(&epochs->last_operations);
    TABLE_FREE(&epochs->transfers);
    TABLE_FREE(&epochs->locks);
    TABLE_FREE(&epochs->lock_calls);
    TABLE_FREE(&epochs->of_rank);
}

void replay_one_sided(struct replay *replay)
{
    if (!uses_windows(replay->trace))
        return;
    struct epochs epochs = {0};
    epochs_find(&epochs, replay);
    replay_fence_traffic(replay, &epochs);
    replay_active_epochs(replay, &epochs);
    if (!replay->order_only)
        replay_lock_epochs(replay, &epochs);
    epochs_free(&epochs);
    if (replay->order_only)
        return;
    replay_progress(replay);
    replay_spins(replay);
}
