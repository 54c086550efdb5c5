#include "analyzer/load/window_calls.h"

/* Indices here are one more than they are, so that 0 is none. */
struct target_state {
    uint32_t rank;
    struct operations here, there; /* not yet complete at the origin; at the target */
    uint32_t last_id;
    uint32_t next_open;   /* in its window's list */
    uint32_t accessed_in; /* the call that took the lock under which it was last accessed */
    uint32_t lock;        /* the call that holds it */
    bool is_listed;
};

struct window_state {
    uint32_t first_open; /* of the targets that may have open operations */
    uint32_t lock_all;
};

struct walk {
    struct id_map window_ids, target_ids;
    struct id_map last_operations; /* to their targets */
    TABLE(struct window_state) windows;
    TABLE(struct target_state) targets;
    TABLE(struct window_part) parts;
};

static struct window_state *window_of(struct walk *walk, uint32_t scope)
{
    const uint32_t index = index_for(&walk->window_ids, scope);
    if (index == walk->windows.count)
        TABLE_PUSH(&walk->windows, (struct window_state){0});
    return &walk->windows.at[index];
}

static struct target_state *target_of(struct walk *walk, const struct access *access)
{
    const uint32_t index = index_for(&walk->target_ids, id_pair(access->scope, access->peer));
    if (index == walk->targets.count)
        TABLE_PUSH(&walk->targets, (struct target_state){.rank = access->peer});
    return &walk->targets.at[index];
}

static void add_operation(struct operations *operations, const struct access *access)
{
    if (!operations->count++) {
        operations->first_call = access->call;
        operations->word = access->word;
    } else if (operations->word != access->word) {
        operations->word = NO_WORD;
    }
    operations->bytes += access_bytes(access);
    operations->kinds |= 1U << access->operation;
}

static struct window_part *add_part(struct walk *walk, enum window_step step, uint32_t scope, uint32_t target)
{
    TABLE_PUSH(&walk->parts, (struct window_part){step, scope, target, .is_locked = step <= WINDOW_UNLOCK});
    return TABLE_LAST(&walk->parts);
}

static void operate(struct walk *walk, const struct access *access)
{
    struct window_state *window = window_of(walk, access->scope);
    struct target_state *target = target_of(walk, access);
    const uint32_t index = (uint32_t)(target - walk->targets.at);
    const uint32_t lock = target->lock ? target->lock : window->lock_all;
    struct window_part *part = add_part(walk, WINDOW_OPERATION, access->scope, access->peer);
    add_operation(&part->operations, access);
    part->earlier = target->here.count;
    part->is_locked = lock;
    part->is_first = target->accessed_in != lock;
    target->accessed_in = lock;
    /* The completion of a target's last operation stands for all before it. */
    if (target->there.count)
        id_map_take(&walk->last_operations, id_pair(access->scope, target->last_id));
    require_memory(id_map_put(&walk->last_operations, id_pair(access->scope, access->id), index));
    target->last_id = access->id;
    add_operation(&target->here, access);
    add_operation(&target->there, access);
    if (!target->is_listed) {
        target->next_open = window->first_open;
        window->first_open = index + 1;
        target->is_listed = true;
    }
}

static void complete(struct walk *walk, enum window_step step, uint32_t scope, struct target_state *target,
                     bool is_remote)
{
    add_part(walk, step, scope, target->rank)->operations = is_remote ? target->there : target->here;
    target->here = (struct operations){0};
    if (is_remote && target->there.count)
        id_map_take(&walk->last_operations, id_pair(scope, target->last_id));
    if (is_remote)
        target->there = target->here;
}

static void complete_all(struct walk *walk, enum window_step step, uint32_t scope)
{
    struct window_state *window = window_of(walk, scope);
    const size_t before = walk->parts.count;
    while (window->first_open) {
        struct target_state *target = &walk->targets.at[window->first_open - 1];
        window->first_open = target->next_open;
        target->is_listed = false;
        if (target->there.count)
            complete(walk, step, scope, target, true);
    }
    if (walk->parts.count == before)
        add_part(walk, step, scope, ID_NONE);
}

static void flush(struct walk *walk, const struct access *access)
{
    const uint32_t index = id_map_get(&walk->last_operations, id_pair(access->scope, access->id));
    if (index != ID_NONE)
        complete(walk, WINDOW_FLUSH, access->scope, &walk->targets.at[index],
                 access->kind == ACCESS_OPERATION_GONE);
}

/* Some recorders note both the request and the grant of one lock. */
static void lock(struct walk *walk, const struct access *access)
{
    uint32_t *holder =
        access->peer == ID_NONE ? &window_of(walk, access->scope)->lock_all : &target_of(walk, access)->lock;
    if (!*holder)
        add_part(walk, WINDOW_LOCK, access->scope, access->peer);
    *holder = *holder ? *holder : access->call;
}

static void unlock(struct walk *walk, const struct access *access)
{
    if (access->peer == ID_NONE) {
        window_of(walk, access->scope)->lock_all = 0;
        complete_all(walk, WINDOW_UNLOCK, access->scope);
    } else {
        struct target_state *target = target_of(walk, access);
        target->lock = 0;
        complete(walk, WINDOW_UNLOCK, access->scope, target, true);
    }
}

/* The locks stay, since a program may hold them for the whole run. */
static void forget_operations(struct walk *walk)
{
    TABLE_EACH (target, &walk->targets)
        target->here = target->there = (struct operations){0};
    id_map_free(&walk->last_operations);
}

static void follow(struct walk *walk, const struct access *access)
{
    switch (access->kind) {
    case ACCESS_OPERATION:
        operate(walk, access);
        break;
    case ACCESS_OPERATION_DONE:
    case ACCESS_OPERATION_GONE:
        flush(walk, access);
        break;
    case ACCESS_EMPTY_FLUSH:
        add_part(walk, WINDOW_FLUSH, access->scope, access->peer);
        break;
    case ACCESS_LOCK_SHARED:
    case ACCESS_LOCK_EXCLUSIVE:
        lock(walk, access);
        break;
    case ACCESS_UNLOCK:
        unlock(walk, access);
        break;
    case ACCESS_COLLECTIVES:
        complete_all(walk, WINDOW_FENCE, access->scope);
        break;
    case ACCESS_CREATE:
    case ACCESS_FREE:
        walk->parts.count = 0;
        add_part(walk, access->kind == ACCESS_CREATE ? WINDOW_CREATE : WINDOW_FREE, access->scope, ID_NONE);
        break;
    case ACCESS_COMPLETE:
        complete_all(walk, WINDOW_COMPLETE, access->scope);
        break;
    case ACCESS_START:
        add_part(walk, WINDOW_START, access->scope, ID_NONE);
        break;
    case ACCESS_POST:
    case ACCESS_WAIT:
        add_part(walk, WINDOW_EXPOSURE, access->scope, ID_NONE);
        break;
    case ACCESS_SYNC:
        add_part(walk, WINDOW_SYNC, access->scope, ID_NONE);
        break;
    case ACCESS_PAUSE:
        forget_operations(walk);
        break;
    default:
        break;
    }
}

void visit_window_calls(const struct trace *trace,
                        void (*visit)(void *context, const struct window_call *call), void *context)
{
    struct walk walk = {0};
    const struct access *accesses = trace->traffic.accesses.at;
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++) {
        const size_t end = traffic_of(trace, rank + 1)->accesses;
        for (size_t i = traffic_of(trace, rank)->accesses; i < end;) {
            const uint32_t call = accesses[i].call;
            walk.parts.count = 0;
            for (; i < end && accesses[i].call == call; i++)
                follow(&walk, &accesses[i]);
            if (walk.parts.count && is_call(trace, call))
                visit(context, &(struct window_call){rank, call, walk.parts.at, walk.parts.count});
        }
        id_map_free(&walk.window_ids);
        id_map_free(&walk.target_ids);
        id_map_free(&walk.last_operations);
        walk.windows.count = walk.targets.count = 0;
    }
    TABLE_FREE(&walk.windows);
    TABLE_FREE(&walk.targets);
    TABLE_FREE(&walk.parts);
}

bool calls_are_adjacent(const struct trace *trace, uint32_t rank, uint32_t first, uint32_t second)
{
    if (!first || first >= second || location_of(trace, rank, first) != location_of(trace, rank, second))
        return false;
    for (uint32_t segment = first + 1; segment < second; segment++) {
        const struct activity *activity = activity_at(trace, segment);
        if (!computes(activity) && activity->kind != ACTIVITY_FLUSH && !role_polls(activity->role) &&
            activity->role != ROLE_QUERY)
            return false;
    }
    return true;
}
