#include "recorder/callpath/nodes.h"

#include "common/string_table.h"
#include "recorder/callpath/modules.h"

#include <string.h>

/* Recursion can make new paths without end. Beyond this many nodes, a new path keeps only its caller. */
enum { MAX_NODES = 1 << 20 };

static enum callpath_mode mode;
static callpath_announce *announce;
static struct string_table nodes; /* of whole records, so that equal ones share a number */
static uint32_t module_count;

struct record_bytes {
    size_t size;
    char at[MAX_STACK_RECORD];
};

struct path {
    uint32_t node;
    bool failed; /* cut off by a lack of memory, or by MAX_NODES */
    uint32_t flags;
};

void nodes_start(enum callpath_mode new_mode, callpath_announce *new_announce)
{
    mode = new_mode;
    announce = new_announce;
}

void nodes_free(void)
{
    string_table_free(&nodes);
}

static void append_text(struct record_bytes *bytes, const char *text, size_t most)
{
    const size_t length = strnlen(text, most - 1);
    memcpy(bytes->at + bytes->size, text, length);
    bytes->at[bytes->size + length] = '\0';
    bytes->size += length + 1;
}

static void compose(struct record_bytes *bytes, struct stack_record record, const char *name,
                    const char *path)
{
    memcpy(bytes->at, &record, sizeof record);
    bytes->size = sizeof record;
    if (name) {
        append_text(bytes, name, MAX_STACK_RECORD / 4);
        append_text(bytes, path, MAX_STACK_RECORD - bytes->size);
    }
}

static uint32_t number_of(struct module *module)
{
    if (module->number == MODULE_NONE) {
        static struct record_bytes bytes;
        compose(&bytes, (struct stack_record){.kind = STACK_MODULE}, module->build_id, module->path);
        announce(bytes.at, bytes.size);
        module->number = module_count++;
    }
    return module->number;
}

static void extend(struct path *path, struct stack_record record, const char *function, const char *file)
{
    const size_t count = nodes.strings.count;
    if (path->failed || (count >= MAX_NODES && path->node != CALLPATH_NONE)) {
        path->failed = true;
        return;
    }
    static struct record_bytes bytes;
    record.parent = path->node;
    record.flags |= path->flags;
    compose(&bytes, record, function, file);
    path->node = string_table_add_bytes(&nodes, bytes.at, bytes.size);
    path->failed = path->node == ID_NONE;
    if (path->node == count)
        announce(bytes.at, bytes.size);
}

static void extend_native(struct path *path, uintptr_t address, uint32_t flags)
{
    struct module *module = module_at(address);
    extend(path,
           (struct stack_record){.kind = STACK_NATIVE,
                                 .flags = flags,
                                 .module = module ? number_of(module) : MODULE_NONE,
                                 .place = address - (module ? module->bias : 0)},
           NULL, NULL);
}

static void extend_script(struct path *path, const struct script_frame *frame)
{
    extend(path, (struct stack_record){.kind = STACK_SCRIPT, .module = MODULE_NONE, .place = frame->line},
           frame->function, frame->file);
}

static enum module_role role_at(const struct callpath_sample *stack, size_t depth)
{
    const struct module *module = module_at(stack->addresses[depth]);
    return module ? module->role : MODULE_PROGRAM;
}

static size_t innermost_interpreter_frame(const struct callpath_sample *stack)
{
    size_t depth = 0;
    while (depth < stack->depth && role_at(stack, depth) != MODULE_INTERPRETER)
        depth++;
    return depth;
}

bool stack_is_interpreted(const struct callpath_sample *stack)
{
    return innermost_interpreter_frame(stack) < stack->depth;
}

/* How many frames remain without the start-up code at the outer end. */
static size_t depth_within_program(const struct callpath_sample *stack, bool *starts_at_main)
{
    size_t depth = stack->depth;
    const struct module *outermost = depth ? module_at(stack->addresses[depth - 1]) : NULL;
    const bool from_start = depth > 1 && depth < MAX_CALLPATH_DEPTH && outermost &&
                            outermost->is_executable && role_at(stack, depth - 2) == MODULE_RUNTIME;
    depth -= from_start;
    while (depth &&
           (role_at(stack, depth - 1) == MODULE_RUNTIME || role_at(stack, depth - 1) == MODULE_HIDDEN))
        depth--;
    /* _start and two functions of glibc lead to main; constructors and exit handlers have fewer or more. */
    *starts_at_main = from_start && depth && stack->depth - depth == 3 &&
                      module_at(stack->addresses[depth - 1]) == outermost;
    return depth;
}

static struct path whole_path(const struct callpath_sample *stack, const struct script_frame *script,
                              size_t script_depth)
{
    struct path path = {.node = CALLPATH_NONE};
    const size_t interpreter = innermost_interpreter_frame(stack);
    bool is_main;
    for (size_t depth = depth_within_program(stack, &is_main); depth--; is_main = false) {
        const enum module_role role = role_at(stack, depth);
        if (role == MODULE_INTERPRETER) {
            /* Extension code between two Python frames has no certain place among them, and is left out. */
            while (script_depth)
                extend_script(&path, &script[--script_depth]);
            depth = interpreter;
        } else if (role != MODULE_HIDDEN) {
            extend_native(&path, stack->addresses[depth], is_main ? STACK_IS_MAIN : 0);
        }
    }
    while (!stack->depth && script_depth)
        extend_script(&path, &script[--script_depth]);
    return path;
}

static uint32_t caller_only(const struct callpath_sample *stack, const struct script_frame *script,
                            size_t script_depth)
{
    struct path path = {.node = CALLPATH_NONE, .flags = STACK_CALLER_ONLY};
    size_t depth = 0;
    while (depth < stack->depth && role_at(stack, depth) == MODULE_HIDDEN)
        depth++;
    if (depth < stack->depth && role_at(stack, depth) != MODULE_INTERPRETER)
        extend_native(&path, stack->addresses[depth], 0);
    else if (script_depth)
        extend_script(&path, script);
    return path.node;
}

uint32_t node_of_stack(const struct callpath_sample *stack, const struct script_frame *script,
                       size_t script_depth)
{
    if (mode == CALLPATH_FULL) {
        const struct path path = whole_path(stack, script, script_depth);
        if (!path.failed)
            return path.node;
    }
    return caller_only(stack, script, script_depth);
}

uint32_t node_of_sampled_stack(const struct callpath_sample *stack, const struct script_frame *script,
                               size_t script_depth)
{
    return nodes.strings.count < MAX_NODES / 2 ? node_of_stack(stack, script, script_depth)
                                               : caller_only(stack, script, script_depth);
}

uint32_t node_of_callee(uintptr_t address)
{
    struct path path = {.node = CALLPATH_NONE};
    extend_native(&path, address, 0);
    return path.node;
}

struct stack_place trim_to_program(struct callpath_sample *stack)
{
    struct stack_place place = {0};
    bool starts_at_main;
    const size_t within = depth_within_program(stack, &starts_at_main);
    const struct module *module = NULL, *last_kept = NULL;
    for (size_t depth = 0; depth < stack->depth; depth++) {
        if (!module || stack->addresses[depth] < module->low || stack->addresses[depth] >= module->high)
            module = module_at(stack->addresses[depth]);
        const enum module_role role = module ? module->role : MODULE_PROGRAM;
        place.in_tarry |= module && module->is_tarry;
        if (role == MODULE_INTERPRETER && module == last_kept)
            continue;
        if (depth < within && role != MODULE_RUNTIME && role != MODULE_HIDDEN) {
            last_kept = module;
            /* Python's frames take their place, so the interpreter's own need not tell stacks apart. */
            stack->addresses[depth] = role == MODULE_INTERPRETER ? module->low : stack->addresses[depth];
            stack->addresses[place.depth++] = stack->addresses[depth];
        } else if (!place.depth && module) {
            place.in_openmp |= module->is_openmp;
            place.callee = role == MODULE_RUNTIME ? stack->addresses[depth] : 0;
        }
    }
    const size_t start_up = place.depth ? stack->depth - within : 0;
    memmove(stack->addresses + place.depth, stack->addresses + within, start_up * sizeof *stack->addresses);
    stack->depth = place.depth + start_up;
    return place;
}
