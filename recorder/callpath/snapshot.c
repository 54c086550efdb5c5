#include "recorder/callpath/snapshot.h"

#include "recorder/base/peek.h"
#include "recorder/callpath/callpath.h"
#include "recorder/callpath/modules.h"

#include <string.h>
#include <unwind.h>

enum { LARGEST_SEARCHED_FRAME = 256 << 10, MAX_CANDIDATES = 32, PAGE = 4096, LONGEST_CALL = 7 };

/* Only the instructions of x86-64 are known here. */
#ifdef __x86_64__
#define KNOWS_CALLS true
#else
#define KNOWS_CALLS false
#endif

/* What is being unwound, and the page of its stack that was read last. */
static const struct snapshot *subject;
static struct {
    uintptr_t start;
    bool is_readable;
    unsigned char bytes[PAGE];
} page;

static uintptr_t word_at(uintptr_t address)
{
    uintptr_t word = 0;
    const uintptr_t offset = address - subject->registers.sp;
    /* In an epilogue, the tables may still point to a frame pointer that was popped. */
    if (address < subject->registers.sp)
        return subject->registers.bp;
    if (offset < subject->stack_size && subject->stack_size - offset >= sizeof word) {
        memcpy(&word, subject->stack + offset, sizeof word);
        return word;
    }
    if (page.start != address - address % PAGE) {
        page.start = address - address % PAGE;
        page.is_readable = peek_memory(page.bytes, page.start, PAGE) == PAGE;
    }
    if (page.is_readable && address % PAGE <= PAGE - sizeof word)
        memcpy(&word, page.bytes + address % PAGE, sizeof word);
    return word;
}

/* Whether a call instruction ends at the address. `target` becomes its destination, or 0 if that is computed.
 */
static bool follows_call(uintptr_t address, uintptr_t *target)
{
    enum { DIRECT = 0xe8, DIRECT_SIZE = 5, COMPUTED = 0xff, OPERATION_BITS = 0x38, CALL = 0x10 };
    unsigned char code[LONGEST_CALL];
    if (!KNOWS_CALLS || !known_module_at(address) ||
        peek_memory(code, address - sizeof code, sizeof code) != sizeof code)
        return false;
    int32_t distance;
    memcpy(&distance, code + sizeof code - sizeof distance, sizeof distance);
    *target = code[sizeof code - DIRECT_SIZE] == DIRECT ? address + (uintptr_t)distance : 0;
    for (size_t i = 0; !*target && i + 1 < sizeof code; i++)
        if (code[i] == COMPUTED && (code[i + 1] & OPERATION_BITS) == CALL)
            return true;
    return *target != 0;
}

/* The next place from `slot` on that holds a return address, or 0. */
static uintptr_t find_return_address(uintptr_t slot, uintptr_t end, uintptr_t *target)
{
    for (; KNOWS_CALLS && slot < end; slot += sizeof slot) {
        if (follows_call(word_at(slot), target))
            return slot;
        if (page.start == slot - slot % PAGE && !page.is_readable)
            break;
    }
    return 0;
}

/* A call into another library goes through a stub, which jumps through a pointer. */
static uintptr_t behind_stub(uintptr_t target)
{
    enum { STUB_SIZE = 12, JUMP_SIZE = 6 };
    unsigned char stub[STUB_SIZE];
    const unsigned char *jump = peek_memory(stub, target, sizeof stub) == sizeof stub
                                    ? memmem(stub, sizeof stub - sizeof(int32_t), "\xff\x25", 2)
                                    : NULL;
    int32_t distance = 0;
    if (jump)
        memcpy(&distance, jump + 2, sizeof distance);
    return jump ? peek_word(target + (uintptr_t)(jump - stub) + JUMP_SIZE + (uintptr_t)distance) : target;
}

/* Whether a call with this `target` of follows_call may have led to the function around the address. */
static bool may_lead_to(uintptr_t target, uintptr_t address)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): registers are numbers
    const uintptr_t function = target ? (uintptr_t)_Unwind_FindEnclosingFunction((void *)address) : 0;
    return !function || target == function || behind_stub(target) == function;
}

static bool needs_frame_pointer(struct frame_rule rule)
{
    return rule.kind == FRAME_FROM_BP || rule.kind == FRAME_REALIGNED;
}

/* Appends frames for as long as the tables lead, and leaves `at` at the last. True if that is the outermost.
 */
static bool follow_tables(struct frame_registers *at, struct callpath_sample *stack)
{
    while (at->ip && stack->depth < MAX_CALLPATH_DEPTH) {
        stack->addresses[stack->depth++] = at->ip - 1;
        const struct frame_rule rule = frame_rule_at(at->ip);
        if (rule.kind >= FRAME_LAST || !frame_step_with(at, rule, UINTPTR_MAX, word_at))
            return rule.kind == FRAME_LAST;
    }
    return stack->depth == MAX_CALLPATH_DEPTH;
}

/* The tables do not lead out of the frame: hand-written kernels have none, and the frame pointer may be
 * unknown. So this tries each return address further up, and takes the first from which they lead to the end.
 * Where the function is known, only a call that may have reached it counts. */
static bool search_caller(struct frame_registers at, struct callpath_sample *stack)
{
    const size_t depth = stack->depth;
    const bool has_frame_pointer = needs_frame_pointer(frame_rule_at(at.ip));
    uintptr_t slot = at.sp, target;
    for (int tries = 0; tries < MAX_CANDIDATES &&
                        (slot = find_return_address(slot, at.sp + LARGEST_SEARCHED_FRAME, &target));
         slot += sizeof slot) {
        if (has_frame_pointer && !may_lead_to(target, at.ip))
            continue;
        tries++;
        /* A frame pointer points just below the return address. */
        struct frame_registers from =
            has_frame_pointer ? (struct frame_registers){at.ip, at.sp, slot - sizeof slot}
                              : (struct frame_registers){word_at(slot), slot + sizeof slot, at.bp};
        stack->depth = depth - has_frame_pointer;
        if (follow_tables(&from, stack))
            return true;
    }
    stack->depth = depth;
    return false;
}

static bool unwind_from(struct frame_registers at, struct callpath_sample *stack)
{
    stack->depth = 0;
    return follow_tables(&at, stack) || (at.ip && search_caller(at, stack));
}

void unwind_snapshot(const struct snapshot *snapshot, struct callpath_sample *stack)
{
    subject = snapshot;
    page.start = 0;
    unwind_from(snapshot->registers, stack);
}

static bool has_role(uintptr_t address, enum module_role role)
{
    const struct module *module = known_module_at(address);
    return module && module->role == role;
}

/* What earlier calls left on the stack does not fit the calls that are there now. */
static bool calls_fit(const struct callpath_sample *stack)
{
    uintptr_t target;
    for (size_t depth = 1; depth < stack->depth; depth++)
        if (!follows_call(stack->addresses[depth] + 1, &target) ||
            !may_lead_to(target, stack->addresses[depth - 1] + 1))
            return false;
    return true;
}

uintptr_t unwind_library_call(uintptr_t outer_frame, struct callpath_sample *stack)
{
    enum { ABOVE = 2 * PAGE, BELOW = 8 * PAGE };
    static struct snapshot live;
    live.registers.sp = outer_frame - outer_frame % sizeof outer_frame - BELOW;
    subject = &live;
    page.start = 0;
    for (uintptr_t slot = live.registers.sp + BELOW + ABOVE, target; slot > live.registers.sp;
         slot -= sizeof slot) {
        const uintptr_t address = word_at(slot);
        if (has_role(address, MODULE_PROGRAM) && follows_call(address, &target) && target &&
            has_role(behind_stub(target), MODULE_RUNTIME) &&
            unwind_from((struct frame_registers){address, slot + sizeof slot, 0}, stack) && calls_fit(stack))
            return behind_stub(target);
    }
    stack->depth = 0;
    return 0;
}
