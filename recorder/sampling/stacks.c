/* From a snapshot of a thread to the journal's ids for where it was. */
#include "common/min_max.h"
#include "recorder/define.h"
#include "recorder/sampling/sampler.h"
#include "recorder/tasks.h"

#include <string.h>
#include <sys/syscall.h>

static struct python_reader python_names;
static struct id_map definitions; /* by the number of a stack */

static uint32_t definition_of(uint32_t stack)
{
    uint32_t id = id_map_get(&definitions, stack);
    if (id == ID_NONE && stack != CALLPATH_NONE) {
        id = define((struct definition){DEFINE_STACK, {0}, {stack}}, NULL, 0);
        recording_had_memory(id_map_put(&definitions, stack, id));
    }
    return id;
}

uint32_t define_sampled_stack(const struct callpath_sample *stack)
{
    return definition_of(callpath_of_trimmed_sample(stack, NULL, 0));
}

void observe(const struct sampled_thread *thread, const struct snapshot *snapshot,
             const struct python_stack *python, struct observation *seen)
{
    static struct callpath_sample stack;
    static struct python_stack current;
    if (!python)
        python_note_stack(thread->io ? thread->io->python_state : 0, &current);
    callpath_sample_snapshot(&stack, snapshot);
    seen->place = callpath_trim_sample(&stack);
    seen->depth = min_u64(stack.depth, TEAM_STACK_DEPTH);
    memcpy(seen->addresses, stack.addresses, seen->depth * sizeof *stack.addresses);
    if (seen->place.in_tarry || !stack.depth)
        return;
    python_name_stack(&python_names, python ? python : &current);
    seen->sample.callpath =
        definition_of(callpath_of_trimmed_sample(&stack, python_names.frames.at, python_names.frames.count));
    if (seen->place.callee && seen->sample.reason >= REASON_BLOCKED)
        seen->sample.subject = definition_of(callpath_of_callee(seen->place.callee));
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
    python_reader_free(&python_names);
    id_map_free(&definitions);
}
