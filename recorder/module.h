/* What records something is a module. It owns its state, and the core reaches it only through these hooks,
 * each of which may be NULL. module_list.h lists the modules. */
#pragma once

#include "recorder/jumps.h"
#include "recorder/module_list.h"

#include <stddef.h>

struct thread;

struct recorder_module {
    /* The library with this address is starting; with NULL, any may have been loaded. Nothing is set up yet.
     */
    void (*notice_library)(const void *address);
    /* The settings have been read; the journal may not come to be. */
    void (*prepare)(void);
    /* The journal is open, so definitions can be made. */
    void (*start)(void);
    /* The run is ending. The last moment for a definition. */
    void (*stop)(void);
    /* From the watchdog, five times a second. */
    void (*tick)(void);

    /* The rest run on the thread that they concern. */

    /* Its recording begins: on the first thread after MPI_Init, on others when they turn up. */
    void (*begin_thread)(struct thread *thread, uint64_t time);
    /* Before the record that it pauses or resumes. */
    void (*pause)(struct thread *thread, uint64_t time);
    /* After the record that it resumes. */
    void (*resume)(struct thread *thread);
    /* After the record of a run of failed polls, which ended at this time. */
    void (*end_polls)(struct thread *thread, uint64_t time);
    /* It is about to make a jump, and is not in PLACE_RECORDER. */
    void (*jump)(struct jump *jump);
    void (*exit_thread)(struct thread *thread);
    /* The recording has stopped for good. Frees what this thread and the process hold; other threads may
     * still be at work. */
    void (*give_back)(struct thread *thread);
};

#define DECLARE_MODULE(name) extern const struct recorder_module name##_module;
RECORDER_MODULES(DECLARE_MODULE)

#define MODULE_ADDRESS(name) &name##_module,
static const struct recorder_module *const modules[] = {RECORDER_MODULES(MODULE_ADDRESS) NULL};

#define CALL_MODULES(hook, ...)                                                    \
    for (const struct recorder_module *const *module = modules; *module; module++) \
        if ((*module)->hook)                                                       \
    (*module)->hook(__VA_ARGS__)

static inline void modules_follow_jump(struct jump *jump)
{
    CALL_MODULES(jump, jump);
}
