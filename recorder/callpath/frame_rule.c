#include "recorder/callpath/frame_rule.h"

#include "common/id_map.h"
#include "common/vector.h"
#include "recorder/callpath/modules.h"

#include <dwarf.h>
#include <stdlib.h>

/* DWARF's numbers. On another processor, no frame has a rule. */
#if defined __x86_64__
enum { REGISTER_BP = 6, REGISTER_SP = 7, REGISTER_RETURN = 16 };
#elif defined __aarch64__
enum { REGISTER_BP = 29, REGISTER_SP = 31, REGISTER_RETURN = 30 };
#else
enum { REGISTER_BP, REGISTER_SP, REGISTER_RETURN = -2 };
#endif

static VECTOR(struct frame_rule) rules;
static struct id_map by_address;

static bool read_top(Dwarf_Frame *frame, struct frame_rule *rule)
{
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0)
        return false;
    int64_t offset;
    if (count == 1 && ops[0].atom == DW_OP_bregx &&
        (ops[0].number == REGISTER_SP || ops[0].number == REGISTER_BP)) {
        rule->kind = ops[0].number == REGISTER_SP ? FRAME_FROM_SP : FRAME_FROM_BP;
        offset = (int64_t)ops[0].number2;
    } else if (count == 2 && ops[0].atom == DW_OP_breg0 + REGISTER_BP && ops[1].atom == DW_OP_deref) {
        rule->kind = FRAME_REALIGNED;
        offset = (int64_t)ops[0].number;
    } else {
        return false;
    }
    rule->offset = (int32_t)offset;
    return rule->offset == offset && (offset > 0 || rule->kind == FRAME_REALIGNED);
}

enum location { UNDEFINED, UNCHANGED, BELOW_TOP, AT_FRAME_POINTER, ELSEWHERE };

static enum location locate(Dwarf_Frame *frame, int number, int64_t *offset)
{
    Dwarf_Op room[3];
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
        return ELSEWHERE;
    if (!count)
        return ops ? UNDEFINED : UNCHANGED;
    if (count != 2 || ops[0].atom != DW_OP_call_frame_cfa)
        return ELSEWHERE;
    *offset = (int64_t)ops[1].number;
    if (ops[1].atom == DW_OP_plus_uconst && *offset < 0 && *offset >= INT32_MIN)
        return BELOW_TOP;
    return ops[1].atom == DW_OP_breg0 + REGISTER_BP && !*offset ? AT_FRAME_POINTER : ELSEWHERE;
}

static bool read_rule(Dwarf_Frame *frame, struct frame_rule *rule)
{
    bool is_signal_frame = false;
    if (dwarf_frame_info(frame, NULL, NULL, &is_signal_frame) != REGISTER_RETURN || is_signal_frame)
        return false;
    int64_t offset = 0;
    const enum location return_address = locate(frame, REGISTER_RETURN, &offset);
    if (return_address == UNDEFINED) {
        rule->kind = FRAME_LAST;
        return true;
    }
#ifdef __aarch64__
    rule->saved_ip = (int32_t)offset;
#endif
    if (return_address != BELOW_TOP || offset != return_offset(*rule) || !read_top(frame, rule))
        return false;
    const enum location bp = locate(frame, REGISTER_BP, &offset);
    if (rule->kind == FRAME_REALIGNED) {
        rule->saved_bp = -1; /* any value but 0: the place is the frame pointer itself */
        return bp == AT_FRAME_POINTER;
    }
    if (bp == BELOW_TOP)
        rule->saved_bp = (__typeof__(rule->saved_bp))offset;
    return (bp == BELOW_TOP && rule->saved_bp == offset) || bp == UNCHANGED || bp == UNDEFINED;
}

static struct frame_rule find_rule(uintptr_t address)
{
    struct module *module = module_at(address);
    struct frame_rule rule = {.hidden = module && module->role == MODULE_HIDDEN};
    Dwarf_CFI *table = module ? module_unwind_table(module) : NULL;
    Dwarf_Frame *frame = NULL;
    if (!table || dwarf_cfi_addrframe(table, address - module->bias, &frame) != 0 || !read_rule(frame, &rule))
        rule.kind = FRAME_IRREGULAR;
    free(frame);
    return rule;
}

struct frame_rule frame_rule_at(uintptr_t return_address)
{
    const uint32_t known = id_map_get(&by_address, return_address);
    if (known != ID_NONE)
        return rules.at[known];
    /* The call is the instruction before, and may be the last one of its function. */
    const struct frame_rule rule = find_rule(return_address - 1);
    if (VECTOR_PUSH(&rules, rule))
        id_map_put(&by_address, return_address, (uint32_t)rules.count - 1);
    return rule;
}

void frame_rules_forget(void)
{
    rules.count = 0;
    id_map_free(&by_address);
}

void frame_rules_free(void)
{
    frame_rules_forget();
    free(rules.at);
    rules = (__typeof__(rules)){0};
}
