/* One-sided communication. */
#include "recorder/define.h"
#include "recorder/mpi/hooks.h"
#include "recorder/mpi/skipped.h"

#include <stdlib.h>

enum { PROCESS_AND_MEMORY = OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY };

struct held_lock {
    bool is_held, is_exclusive;
    uint32_t recorded_in; /* one more than `pauses.resumes` when it last got a record; 0 for never */
};

/* Only ranks that were addressed get one, so MPI_Win_lock_all costs nothing per rank. */
struct target {
    int rank;
    struct held_lock held;
    bool is_listed;             /* in `unsettled` */
    bool open_here, open_there; /* its last operation has not completed locally; at the target */
    uint64_t last_operation;
};

struct window {
    uint32_t id; /* its definition, or ID_NONE */
    bool allocates;
    struct held_lock held_all;
    struct epoch {
        uint32_t group;
        bool recorded;
    } epochs[2];          /* by enum epoch_side */
    pthread_mutex_t lock; /* guards the rest */
    struct id_map places;
    VECTOR(struct target) targets;
    VECTOR(uint32_t) unsettled; /* places of targets that may have open operations */
};

static void window_free(struct window *window)
{
    if (!window)
        return;
    id_map_free(&window->places);
    free(window->targets.at);
    free(window->unsettled.at);
    free(window);
}

static uint32_t find_window(struct call *call, MPI_Win win)
{
    call->window = handles_get(&mpi_of(call->thread)->handles, HANDLE_WINDOW, HANDLE_KEY(win));
    return call->window ? call->window->id : ID_NONE;
}

/* NULL when the call's window is not traced. */
static struct window *traced_window(const struct call *call)
{
    return call_is_traced(call, call->window ? call->window->id : ID_NONE) ? call->window : NULL;
}

/* With the window locked. NULL when memory ran out. */
static struct target *target_of(struct window *window, int rank)
{
    const uint32_t place = id_map_get(&window->places, (uint64_t)rank);
    if (place != ID_NONE)
        return &window->targets.at[place];
    const bool added = VECTOR_RESERVE(&window->unsettled, window->targets.count + 1) &&
                       VECTOR_PUSH(&window->targets, (struct target){.rank = rank}) &&
                       id_map_put(&window->places, (uint64_t)rank, (uint32_t)window->targets.count - 1);
    return recording_had_memory(added) ? &window->targets.at[window->targets.count - 1] : NULL;
}

static bool settle_target(const struct call *call, struct target *target, bool remote)
{
    const bool completes = remote ? target->open_there : target->open_here;
    if (call->recorded && target->open_here)
        RECORD_LATE(call, EVENT_RMA_COMPLETE_LOCAL, call->window->id, target->last_operation);
    if (call->recorded && target->open_there && remote)
        RECORD_LATE(call, EVENT_RMA_COMPLETE_REMOTE, call->window->id, target->last_operation);
    target->open_here = false;
    target->open_there &= !remote;
    return completes;
}

/* Records the completion of the last operation at the target, which stands for all before it. False if
 * there was none to complete. */
static bool settle(const struct call *call, int rank, bool remote)
{
    bool completes = false;
    struct window *window = call->window;
    lock_if_concurrent(&window->lock);
    if (rank == ALL_TARGETS) {
        for (size_t i = 0; i < window->unsettled.count; i++) {
            struct target *target = &window->targets.at[window->unsettled.at[i]];
            completes |= settle_target(call, target, remote);
            target->is_listed = !remote;
        }
        if (remote)
            window->unsettled.count = 0;
    } else {
        const uint32_t place = id_map_get(&window->places, (uint64_t)rank);
        if (place != ID_NONE)
            completes = settle_target(call, &window->targets.at[place], remote);
    }
    unlock_if_concurrent(&window->lock);
    return completes;
}

/* False when the collective's records are not wanted. */
static bool begin_collective(const struct call *call)
{
    if (!traced_window(call) ||
        !takes_place(call, (struct channel){NOTE_SKIPPED_COLLECTIVES, call->window->id, true, 0, 0}))
        return false;
    thread_record(call->thread, EVENT_RMA_COLLECTIVE_BEGIN, 0, NULL, 0);
    return true;
}

void record_new_window(struct call *call, MPI_Win made, bool allocates)
{
    struct window *window = call->window = calloc(1, sizeof *window);
    if (!window) {
        recording_had_memory(false);
        return;
    }
    *window = (struct window){
        .id = ID_NONE, .allocates = allocates, .epochs = {{ID_NONE, false}, {ID_NONE, false}}};
    pthread_mutex_init(&window->lock, NULL);
    if (call->comm.id != ID_NONE)
        window->id = define_next(
            (struct definition){DEFINE_WINDOW, {define_string(call->function->name), call->comm.id}, {0}},
            call->comm.id);
    if (begin_collective(call)) {
        RECORD_LATE(call, EVENT_RMA_WIN_CREATE, window->id);
        RECORD_LATE(call, EVENT_RMA_COLLECTIVE_END,
                    allocates ? OTF2_COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE
                              : OTF2_COLLECTIVE_OP_CREATE_HANDLE,
                    OTF2_RMA_SYNC_LEVEL_PROCESS, window->id);
    }
    window_free(handles_put(HANDLE_WINDOW, HANDLE_KEY(made), window));
}

void record_window_name(struct call *call, MPI_Win win, const char *name)
{
    const uint32_t window = find_window(call, win);
    if (window == ID_NONE || !call->recorded)
        return;
    const uint32_t text = define_string(name);
    if (text == ID_NONE)
        return;
    record_attribute(call->thread, ATTRIBUTE_WINDOW, window);
    record_attribute(call->thread, ATTRIBUTE_NAME, text);
    RECORD_LATE(call, EVENT_NOTE, NOTE_WINDOW_NAME, 0);
}

void intend_window_collective(struct call *call, MPI_Win win)
{
    call_intend(call, (struct operation){OPERATION_WINDOW_COLLECTIVE, find_window(call, win),
                                         call_region(call), 0, 0});
}

/* The handle is forgotten first, since another thread may get it as soon as MPI has freed it. */
void intend_window_free(struct call *call, const MPI_Win *win)
{
    intend_window_collective(call, win ? *win : MPI_WIN_NULL);
    call->handle = win ? HANDLE_KEY(*win) : 0;
    handles_take(HANDLE_WINDOW, call->handle);
}

void record_window_free(struct call *call, int result)
{
    struct window *window = call->window;
    if (result != MPI_SUCCESS) {
        window_free(window ? handles_put(HANDLE_WINDOW, call->handle, window) : NULL);
        return;
    }
    if (begin_collective(call)) {
        RECORD_LATE(call, EVENT_RMA_WIN_DESTROY, window->id);
        RECORD_LATE(call, EVENT_RMA_COLLECTIVE_END,
                    window->allocates ? OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE
                                      : OTF2_COLLECTIVE_OP_DESTROY_HANDLE,
                    OTF2_RMA_SYNC_LEVEL_PROCESS, window->id);
    }
    if (window)
        define_release(window->id);
    window_free(window);
}

void record_fence(struct call *call)
{
    const bool wanted = begin_collective(call);
    if (call->window)
        settle(call, ALL_TARGETS, true);
    if (wanted)
        RECORD_LATE(call, EVENT_RMA_COLLECTIVE_END, OTF2_COLLECTIVE_OP_BARRIER, PROCESS_AND_MEMORY,
                    call->window->id);
}

/* `call->handle` keeps the group for record_epoch_open. */
void intend_epoch_open(struct call *call, MPI_Win win, MPI_Group group, enum epoch_side side)
{
    const uint32_t window = find_window(call, win);
    call->handle = window == ID_NONE ? ID_NONE : group_definition(group);
    if (side == ACCESS && call->handle != ID_NONE)
        call_intend(call, (struct operation){OPERATION_GROUP, window, (uint32_t)call->handle, 0, 0});
}

void record_epoch_open(struct call *call, enum epoch_side side)
{
    struct window *window = traced_window(call);
    const uint32_t group = (uint32_t)call->handle;
    if (!window || group == ID_NONE)
        return;
    window->epochs[side] = (struct epoch){group, call->recorded};
    if (takes_place(call, (struct channel){side == ACCESS ? NOTE_SKIPPED_STARTS : NOTE_SKIPPED_POSTS,
                                           window->id, true, group, 0}))
        RECORD_LATE(call, EVENT_RMA_GROUP_SYNC, OTF2_RMA_SYNC_LEVEL_PROCESS, window->id, group);
}

void intend_epoch_close(struct call *call, MPI_Win win, enum epoch_side side)
{
    const uint32_t window = find_window(call, win);
    if (window != ID_NONE && call->window->epochs[side].group != ID_NONE)
        call_intend(call,
                    (struct operation){OPERATION_GROUP, window, call->window->epochs[side].group, 0, 0});
}

void record_epoch_close(struct call *call, enum epoch_side side)
{
    struct window *window = traced_window(call);
    if (!window)
        return;
    if (side == ACCESS)
        settle(call, ALL_TARGETS, true);
    if (call->recorded && window->epochs[side].recorded)
        RECORD_LATE(call, EVENT_RMA_GROUP_SYNC, PROCESS_AND_MEMORY, window->id, window->epochs[side].group);
    window->epochs[side] = (struct epoch){ID_NONE, false};
}

void intend_target(struct call *call, MPI_Win win, int target)
{
    const uint32_t id = find_window(call, win);
    struct window *window = call->window;
    if (target >= 0)
        call_intend(call, (struct operation){OPERATION_TARGET, id, (uint32_t)target, 0, 0});
    if (target != ALL_TARGETS || !window)
        return;
    lock_if_concurrent(&window->lock);
    for (size_t i = 0; i < window->unsettled.count && i < MAX_INTENTS; i++) {
        const struct target *known = &window->targets.at[window->unsettled.at[i]];
        if (known->open_there)
            call_intend(call, (struct operation){OPERATION_TARGET, id, (uint32_t)known->rank, 0, 0});
    }
    unlock_if_concurrent(&window->lock);
}

/* Returns the lock as it was. */
static struct held_lock replace_lock(struct window *window, int rank, struct held_lock held)
{
    lock_if_concurrent(&window->lock);
    struct target *target = rank == ALL_TARGETS ? NULL : target_of(window, rank);
    struct held_lock *place = target ? &target->held : &window->held_all;
    const struct held_lock before = *place;
    *place = held;
    unlock_if_concurrent(&window->lock);
    return before;
}

static uint32_t remote_field(int target)
{
    return target == ALL_TARGETS ? OTF2_UNDEFINED_UINT32 : (uint32_t)target;
}

/* Also for a lock that was taken before the last pause, as one for the whole run is. Its operations would
 * otherwise seem to lie between fences. */
static void write_lock(const struct call *call, struct held_lock *held, int target)
{
    if (!call->recorded || !held->is_held || held->recorded_in == pauses.resumes + 1)
        return;
    held->recorded_in = pauses.resumes + 1;
    RECORD_EARLY(call, EVENT_RMA_REQUEST_LOCK, call->window->id, remote_field(target),
                 held->is_exclusive ? OTF2_LOCK_EXCLUSIVE : OTF2_LOCK_SHARED);
}

void record_lock(struct call *call, int target, int type)
{
    struct window *window = traced_window(call);
    if (!window || target == MPI_PROC_NULL)
        return;
    struct held_lock held = {.is_held = true, .is_exclusive = type == MPI_LOCK_EXCLUSIVE};
    write_lock(call, &held, target);
    replace_lock(window, target, held);
}

void record_unlock(struct call *call, int target)
{
    struct window *window = traced_window(call);
    if (!window || target == MPI_PROC_NULL)
        return;
    settle(call, target, true);
    if (replace_lock(window, target, (struct held_lock){0}).recorded_in && call->recorded)
        RECORD_LATE(call, EVENT_RMA_RELEASE_LOCK, window->id, remote_field(target));
}

void record_flush(struct call *call, int target, bool remote)
{
    if (!traced_window(call) || target == MPI_PROC_NULL || settle(call, target, remote) || !call->recorded)
        return;
    record_attribute(call->thread, ATTRIBUTE_WINDOW, call->window->id);
    if (target != ALL_TARGETS)
        record_attribute(call->thread, ATTRIBUTE_PEER, (uint32_t)target);
}

void record_window_sync(struct call *call, MPI_Win win)
{
    if (find_window(call, win) != ID_NONE && call->recorded)
        record_attribute(call->thread, ATTRIBUTE_WINDOW, call->window->id);
}

static void note_operation(const struct call *call, int rank, uint64_t id)
{
    struct window *window = call->window;
    lock_if_concurrent(&window->lock);
    struct target *target = target_of(window, rank);
    if (target) {
        if (!target->is_listed)
            window->unsettled.at[window->unsettled.count++] = (uint32_t)(target - window->targets.at);
        target->is_listed = target->open_here = target->open_there = true;
        target->last_operation = id;
        write_lock(call, &window->held_all, ALL_TARGETS);
        write_lock(call, &target->held, rank);
    }
    unlock_if_concurrent(&window->lock);
}

void record_transfer(struct call *call, int target, MPI_Aint displacement, struct transfer transfer,
                     const MPI_Request *request)
{
    struct window *window = traced_window(call);
    if (!window || target == MPI_PROC_NULL)
        return;
    const uint64_t id = new_id(call->thread);
    if (request)
        requests_add(call->thread, HANDLE_KEY(*request), request,
                     &(struct request){.id = id,
                                       .kind = REQUEST_ONE_SIDED,
                                       .active = true,
                                       .recorded = call->recorded,
                                       .scope = window->id,
                                       .peer = (uint32_t)target});
    if (!call->recorded)
        return;
    note_operation(call, target, id);
    if ((transfer.received ? transfer.received : transfer.sent) <= WORD_BYTES)
        record_attribute(call->thread, ATTRIBUTE_DISPLACEMENT, (uint64_t)displacement);
    if (transfer.kind == EVENT_RMA_ATOMIC)
        RECORD_EARLY(call, EVENT_RMA_ATOMIC, window->id, (uint32_t)target, transfer.atomic, transfer.sent,
                     transfer.received, id);
    else
        RECORD_EARLY(call, transfer.kind, window->id, (uint32_t)target, transfer.sent + transfer.received,
                     id);
}
