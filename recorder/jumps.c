/* Under _FORTIFY_SOURCE, the header would give all of the functions below one name. */
#undef _FORTIFY_SOURCE

#include "recorder/jumps.h"

#include "recorder/base/lock.h"
#include "recorder/module.h"
#include "recorder/thread.h"

#include <errno.h>
#include <setjmp.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unwind.h>

typedef void jump_function(struct __jmp_buf_tag *, int);

static THREAD_LOCAL struct {
    jump_function *next;
    jmp_buf buffer; /* a copy, since the original may lie in the handler's frame */
    int value, saved_errno;
    sigset_t mask;
} put_off;

static bool is_on_signal_stack(struct jump *jump, uintptr_t address)
{
    if (!jump->knows_signal_stack)
        sigaltstack(NULL, &jump->signal_stack);
    jump->knows_signal_stack = true;
    return address - (uintptr_t)jump->signal_stack.ss_sp < jump->signal_stack.ss_size;
}

bool jump_reaches(struct jump *jump, uintptr_t frame)
{
    const bool from_signal_stack = is_on_signal_stack(jump, frame);
    return from_signal_stack == is_on_signal_stack(jump, jump->target) ? frame <= jump->target
                                                                       : from_signal_stack;
}

#if defined __x86_64__ && defined __GLIBC__
enum { SAVED_STACK_POINTER = 6, MANGLING_ROTATION = 17 };

/* glibc stores the stack pointer combined with a secret from the thread's control block, and rotated. */
static uintptr_t target_of(const struct __jmp_buf_tag *buffer)
{
    uintptr_t secret;
    __asm__("mov %%fs:0x30, %0" : "=r"(secret));
    const uintptr_t stored = (uintptr_t)buffer->__jmpbuf[SAVED_STACK_POINTER];
    return (stored >> MANGLING_ROTATION | stored << (64 - MANGLING_ROTATION)) ^ secret;
}

struct signal_search {
    struct jump *jump;
    uintptr_t callee_frame;
    ucontext_t *found;
};

/* The kernel's context lies just above a handler's return address. Of nested handlers, the outermost counts.
 */
static _Unwind_Reason_Code find_interruption(struct _Unwind_Context *context, void *data)
{
    struct signal_search *search = data;
    int interrupted = 0;
    const uintptr_t address = _Unwind_GetIPInfo(context, &interrupted), frame = _Unwind_GetCFA(context);
    const bool same_stack =
        is_on_signal_stack(search->jump, frame) == is_on_signal_stack(search->jump, this_entry.frame);
    if (same_stack && frame > this_entry.frame)
        return _URC_END_OF_STACK;
    ucontext_t *saved = (ucontext_t *)search->callee_frame; // NOLINT(performance-no-int-to-ptr)
    if (interrupted && same_stack && saved->uc_mcontext.gregs[REG_RIP] == (greg_t)address)
        search->found = saved;
    search->callee_frame = frame;
    return _URC_NO_REASON;
}

/* Does what the handler's return would. Returns only if no handler has interrupted the recorder. */
static void resume_recorder(struct jump *jump)
{
    struct signal_search search = {.jump = jump};
    _Unwind_Backtrace(find_interruption, &search);
    if (!search.found)
        return;
    const sigset_t held = asynchronous_signals();
    memcpy(&search.found->uc_sigmask, &held, _NSIG / 8); /* the kernel's set is shorter than the library's */
    this_entry.due |= DUE_JUMP;
    __asm__ volatile("mov %0, %%rsp; syscall" : : "r"(search.found), "a"(SYS_rt_sigreturn) : "memory");
}
#else
static uintptr_t target_of(const struct __jmp_buf_tag *buffer)
{
    (void)buffer;
    return 0;
}

static void resume_recorder(struct jump *jump)
{
    (void)jump;
}
#endif

static void put_jump_off(struct jump *jump, jump_function *next, const struct __jmp_buf_tag *buffer,
                         int value)
{
    const sigset_t held = asynchronous_signals();
    pthread_sigmask(SIG_BLOCK, &held, &put_off.mask);
    put_off.next = next;
    *put_off.buffer = *buffer;
    put_off.value = value;
    put_off.saved_errno = errno;
    resume_recorder(jump);
    /* The recorder's data is half changed, so the thread stays in PLACE_RECORDER for good. */
    if (recording.live)
        recording_note_unseen(UNSEEN_AFTER_JUMP);
    recording_halt(END_NONE);
    pthread_sigmask(SIG_SETMASK, &put_off.mask, NULL);
}

static _Noreturn void follow_and_jump(jump_function *next, struct __jmp_buf_tag *buffer, int value)
{
    struct jump jump = {.target = target_of(buffer)};
    if (jump.target && (this_entry.place == PLACE_PROGRAM || jump_reaches(&jump, this_entry.frame))) {
        if (this_entry.place == PLACE_RECORDER)
            put_jump_off(&jump, next, buffer, value);
        else
            modules_follow_jump(&jump);
    }
    next(buffer, value);
    __builtin_unreachable();
}

void jump_resume(void)
{
    jmp_buf buffer = {*put_off.buffer};
    jump_function *next = put_off.next;
    const int value = put_off.value;
    this_entry.due &= ~DUE_JUMP;
    errno = put_off.saved_errno;
    pthread_sigmask(SIG_SETMASK, &put_off.mask, NULL);
    follow_and_jump(next, buffer, value);
}

/* Each is looked up at the start, since dlsym is not for signal handlers. */
#define FOLLOW(name)                                                                        \
    static _Atomic any_function next_##name;                                                \
    __attribute__((constructor)) static void find_##name(void)                              \
    {                                                                                       \
        next_in_libc(&next_##name, #name);                                                  \
    }                                                                                       \
    EXPORTED void name(struct __jmp_buf_tag buffer[1], int value)                           \
    {                                                                                       \
        follow_and_jump((jump_function *)next_in_libc(&next_##name, #name), buffer, value); \
    }

EXPORTED void __longjmp_chk(struct __jmp_buf_tag buffer[1], int value);

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
FOLLOW(longjmp)
FOLLOW(_longjmp)
FOLLOW(siglongjmp)
FOLLOW(__longjmp_chk)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
