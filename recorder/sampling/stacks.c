/* From a snapshot of a thread to the journal's ids for where it was. */
#include "common/min_max.h"
#include "recorder/define.h"
#include "recorder/sampling/sampler.h"
#include "recorder/settings.h"
#include "recorder/space.h"
#include "recorder/tasks.h"

#include <string.h>
#include <sys/syscall.h>

enum { MAX_HASHES = 1 << 16 };

static struct python_stack current_python;
static struct id_map definitions; /* by the number of a stack */
static struct id_map by_hash;     /* the same, by a hash of its frames */

/* A survey ends when its definitions have no room, so the rest is left to the calls. */
static bool has_room_for_stacks(void)
{
    return !settings.survey || !space_is_short();
}

static uint32_t definition_of(uint32_t stack)
{
    uint32_t id = id_map_get(&definitions, stack);
    if (id == ID_NONE && stack != CALLPATH_NONE) {
        id = define((struct definition){DEFINE_STACK, {0}, {stack}}, NULL, 0);
        recording_had_memory(id_map_put(&definitions, stack, id));
    }
    return id;
}

uint32_t define_sampled_stack(const struct callpath_sample *stack, const struct python_stack *python)
{
    static struct script_frame script[MAX_PYTHON_DEPTH];
    const size_t depth = python ? python_name_stack(python, script) : 0;
    uint64_t key = callpath_unloads();
    for (size_t i = 0; i < stack->depth; i++)
        key = hash_mix(key + stack->addresses[i]);
    for (size_t i = 0; i < depth; i++)
        key = hash_mix(hash_mix(hash_mix(key + (uintptr_t)script[i].function) + (uintptr_t)script[i].file) +
                       script[i].line);
    uint32_t id = id_map_get(&by_hash, key);
    if (id == ID_NONE && has_room_for_stacks()) {
        if (by_hash.count >= MAX_HASHES)
            id_map_free(&by_hash);
        id = definition_of(callpath_of_trimmed_sample(stack, script, depth));
        id_map_put(&by_hash, key, id);
    }
    return id;
}

void observe(const struct sampled_thread *thread, const struct snapshot *snapshot,
             const struct python_stack *python, struct observation *seen)
{
    static struct callpath_sample stack;
    if (!python)
        python_note_stack(thread->io ? thread->io->python_state : 0, &current_python);
    seen->place = callpath_sample_program(&stack, snapshot);
    seen->depth = min_u64(stack.depth, TEAM_STACK_DEPTH);
    memcpy(seen->addresses, stack.addresses, seen->depth * sizeof *stack.addresses);
    if (seen->place.in_tarry || !stack.depth)
        return;
    seen->sample.callpath = define_sampled_stack(&stack, python ? python : &current_python);
    /* Of work in Python, the callee is the interpreter. */
    const bool is_compiled_work = seen->sample.reason == REASON_WORK && !python && !current_python.depth;
    if (seen->place.callee && has_room_for_stacks() &&
        (seen->sample.reason >= REASON_BLOCKED || is_compiled_work))
        seen->sample.subject = definition_of(callpath_of_callee(seen->place.callee));
}

void observe_in_kernel(const struct sampled_thread *thread, struct sample *sample)
{
    static struct callpath_sample stack;
    python_note_stack(thread->io->python_state, &current_python);
    stack.depth = 0;
    const struct stack_place place = current_python.depth || !thread->outer_frame
                                         ? (struct stack_place){0}
                                         : callpath_sample_library_call(&stack, thread->outer_frame);
    sample->callpath = define_sampled_stack(&stack, &current_python);
    if (place.callee && has_room_for_stacks())
        sample->subject = definition_of(callpath_of_callee(place.callee));
}

static bool is_file_call(long call)
{
    return call == SYS_read || call == SYS_write || call == SYS_readv || call == SYS_writev ||
           call == SYS_pread64 || call == SYS_pwrite64 || call == SYS_fsync || call == SYS_fdatasync;
}

bool observe_blocked(const struct sampled_thread *thread, struct observation *seen)
{
    struct blocked_task task;
    if (!read_blocked_task(thread->id, &task))
        return false;
    /* The C library reaches files without the wrappers too, as in printf. */
    const long call = task.system_call;
    seen->sample = sample_at(sampler.now.ticks, is_file_call(call) ? REASON_IO
                                                : call < 0         ? REASON_KERNEL
                                                                   : REASON_BLOCKED);
    seen->sample.flags = call < 0                                               ? SAMPLE_PAGE_FAULTS
                         : call == SYS_futex                                    ? SAMPLE_LOCK
                         : call == SYS_nanosleep || call == SYS_clock_nanosleep ? SAMPLE_SLEEP
                                                                                : 0;
    observe(thread, &(struct snapshot){.registers = task.registers}, NULL, seen);
    if (is_file_call(call)) {
        char name[FILE_NAME_SIZE];
        name_descriptor((int)task.first_argument, name);
        seen->sample.subject = define_file_name(name);
    }
    return true;
}

void stacks_free(void)
{
    python_names_free();
    id_map_free(&by_hash);
    id_map_free(&definitions);
}
