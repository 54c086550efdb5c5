#include "recorder/callpath/python_peek.h"

#include "common/symbols/source_frames.h"
#include "recorder/base/peek.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_POSITIONS = 1 << 16,
    MAX_LINE_TABLE = 1 << 20,
    FRAME_BYTES = 112,
    WINDOW = 2048,
    CODE_BYTES = 144,
    CODE_UNIT = 2
};
/* Offsets that all versions share. */
enum { OBJECT_TYPE = 8, OBJECT_LENGTH = 16, BYTES_CONTENT = 32, TEXT_STATE = 32 };

/* Offsets, with 64-bit pointers. */
static const struct layout {
    size_t minor, state_frame;
    int c_frame_frame; /* the state points to a C frame first, unless this is -1 */
    size_t frame_caller, frame_code, frame_instruction;
    size_t code_first_line, code_file, code_name, code_lines;
    size_t code_instructions; /* 0: a frame holds an index in place of a pointer */
    size_t ascii_content, text_content;
} layouts[] = {
    {9, 24, -1, 24, 32, 104, 40, 104, 112, 120, 0, 48, 72},
    {10, 24, -1, 24, 32, 96, 40, 104, 112, 120, 0, 48, 72},
    {11, 56, 8, 48, 32, 56, 72, 112, 120, 136, 184, 48, 72},
    {12, 56, 0, 8, 0, 56, 68, 112, 120, 136, 192, 40, 56},
    {13, 72, -1, 8, 0, 56, 68, 112, 120, 136, 200, 40, 56},
    {14, 72, -1, 8, 0, 56, 68, 112, 120, 136, 208, 40, 56},
};

/* Another code object may take the address of one that was freed, so what is known is checked now and then.
 */
enum { STACKS_PER_CHECK = 32 };

struct known_position {
    struct script_frame frame;
    uint64_t identity, checked;
};

static struct {
    struct string_table strings;
    VECTOR(struct known_position) positions;
    struct id_map by_position;
    uint64_t stacks; /* named so far */
} names;

static const struct layout *layout;
static uintptr_t code_type;
static void *(*own_state)(void);

bool python_peek_start(void)
{
    if (!python_is_present())
        return true;
    const char *(*version_of)(void) = (const char *(*)(void))dlsym(RTLD_DEFAULT, "Py_GetVersion");
    own_state = (void *(*)(void))dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
    code_type = (uintptr_t)dlsym(RTLD_DEFAULT, "PyCode_Type");
    const char *version = version_of ? version_of() : "";
    if (strncmp(version, "3.", 2) != 0 || strstr(version, "free-threading") || sizeof(void *) != 8)
        return false;
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        if (layouts[i].minor == strtoul(version + 2, NULL, 10))
            layout = &layouts[i];
    return layout != NULL;
}

uintptr_t python_own_state(void)
{
    return layout ? (uintptr_t)own_state() : 0;
}

static uintptr_t word_in(const unsigned char *object, size_t offset)
{
    uintptr_t word;
    memcpy(&word, object + offset, sizeof word);
    return word;
}

static struct python_position position_in(const unsigned char *frame)
{
    const uintptr_t instruction = word_in(frame, layout->frame_instruction), tag_bits = 3;
    return (struct python_position){word_in(frame, layout->frame_code) & ~tag_bits,
                                    layout->code_instructions ? instruction : (uint32_t)instruction};
}

void python_note_stack(uintptr_t thread_state, struct python_stack *stack)
{
    uintptr_t frame = thread_state && layout ? peek_word(thread_state + layout->state_frame) : 0;
    if (frame && layout->c_frame_frame >= 0)
        frame = peek_word(frame + (size_t)layout->c_frame_frame);
    /* From 3.11 on, a frame's callers mostly lie just below it, so one read brings many. */
    unsigned char bytes[WINDOW + FRAME_BYTES];
    uintptr_t start = 0, end = 0;
    const size_t needed = layout ? layout->frame_instruction + sizeof frame : 0;
    for (stack->depth = 0; frame && stack->depth < MAX_PYTHON_DEPTH;) {
        if (frame < start || frame + needed > end) {
            start = frame - frame % WINDOW;
            end = start + peek_memory(bytes, start, frame - start + needed);
        }
        if (frame + needed > end)
            return;
        const unsigned char *fields = bytes + (frame - start);
        stack->at[stack->depth++] = position_in(fields);
        frame = word_in(fields, layout->frame_caller);
    }
}

uint64_t python_own_stack_key(const void *thread_state)
{
    uint64_t key = 1;
    uintptr_t frame = word_in(thread_state, layout->state_frame);
    // NOLINTBEGIN(performance-no-int-to-ptr): the interpreter's pointers
    if (frame && layout->c_frame_frame >= 0)
        frame = word_in((const void *)frame, (size_t)layout->c_frame_frame);
    for (size_t depth = 0; frame && depth < MAX_PYTHON_DEPTH; depth++) {
        const struct python_position position = position_in((const void *)frame);
        key = hash_mix(hash_mix(key + position.code) + position.instruction);
        frame = word_in((const void *)frame, layout->frame_caller);
    }
    // NOLINTEND(performance-no-int-to-ptr)
    return frame ? 0 : key;
}

bool python_is_code(uintptr_t object)
{
    return peek_word(object + OBJECT_TYPE) == code_type;
}

static const char *kept_python_text(uintptr_t object)
{
    enum { KIND_SHIFT = 2, KIND_BITS = 7, ASCII = 1 << 6, LONGEST = 1024 };
    const uintptr_t state = peek_word(object + TEXT_STATE), width = state >> KIND_SHIFT & KIND_BITS;
    const size_t whole = peek_word(object + OBJECT_LENGTH), length = whole < LONGEST ? whole : LONGEST;
    unsigned char points[LONGEST * sizeof(uint32_t)];
    char text[sizeof points + 1], *end = text;
    if (!width || width > sizeof(uint32_t) ||
        peek_memory(points, object + (state & ASCII ? layout->ascii_content : layout->text_content),
                    length * width) != length * width)
        return NULL;
    for (size_t i = 0; i < length; i++) {
        uint32_t point = 0;
        memcpy(&point, points + i * width, width);
        end = put_utf8(end, point & 0x1fffff);
    }
    *end = '\0';
    return kept_text(&names.strings, text);
}

/* Before 3.11, a table has pairs of a step in bytes and a step in lines. In 3.9, the first comes before the
 * second. */
static int line_from_pairs(const unsigned char *table, size_t size, size_t offset)
{
    enum { NO_LINE = -128 };
    int line = 0;
    for (size_t i = 0, address = 0; i + 1 < size && address <= offset; i += 2) {
        address += table[i];
        if (layout->minor == 9 ? address <= offset : (int8_t)table[i + 1] != NO_LINE)
            line += (int8_t)table[i + 1];
    }
    return line;
}

/* An entry's first byte has the top bit, a form and a length. Two forms go on with a signed step in lines, in
 * groups of six bits; three imply one. */
static int line_from_locations(const unsigned char *table, size_t size, size_t unit)
{
    enum { FIRST = 0x80, MORE = 0x40, ONE_LINE_0 = 10, ONE_LINE_2 = 12, NO_COLUMNS = 13, LONG = 14 };
    int line = 0;
    for (size_t i = 0, address = 0; i < size && address <= unit; i++) {
        const int form = table[i] >> 3 & 15;
        if (!(table[i] & FIRST))
            continue;
        address += (table[i] & 7) + 1;
        unsigned step = 0;
        for (unsigned shift = 0; (form == NO_COLUMNS || form == LONG) && i + 1 < size && shift < 24 &&
                                 (!shift || table[i] & MORE);
             shift += 6)
            step |= (table[++i] & (MORE - 1U)) << shift;
        line += form >= ONE_LINE_0 && form <= ONE_LINE_2 ? form - ONE_LINE_0
                : step & 1                               ? -(int)(step >> 1)
                                                         : (int)(step >> 1);
    }
    return line;
}

static uint32_t line_of(const unsigned char *code, struct python_position position)
{
    const uintptr_t object = word_in(code, layout->code_lines), size = peek_word(object + OBJECT_LENGTH);
    const intptr_t index =
        layout->code_instructions
            ? (intptr_t)(position.instruction - position.code - layout->code_instructions) / CODE_UNIT
            : (int32_t)position.instruction;
    unsigned char *table = size <= MAX_LINE_TABLE && index >= 0 ? malloc(size + 1) : NULL;
    uint32_t line = (uint32_t)word_in(code, layout->code_first_line);
    if (table && peek_memory(table, object + BYTES_CONTENT, size) == size)
        line += (uint32_t)(layout->code_instructions
                               ? line_from_locations(table, size, (size_t)index)
                               : line_from_pairs(table, size,
                                                 (size_t)index * (layout->minor == 9 ? 1 : CODE_UNIT)));
    free(table);
    return line;
}

static struct script_frame describe(const unsigned char *code, struct python_position position)
{
    return (struct script_frame){kept_python_text(word_in(code, layout->code_name)),
                                 kept_python_text(word_in(code, layout->code_file)), line_of(code, position)};
}

/* Its function is NULL for what is no code, or no longer is. */
static struct script_frame frame_at(struct python_position position)
{
    const uint64_t key = hash_mix(position.code) + position.instruction;
    const uint32_t index = id_map_get(&names.by_position, key);
    struct known_position *known = index == ID_NONE ? NULL : &names.positions.at[index];
    if (known && names.stacks - known->checked < STACKS_PER_CHECK)
        return known->frame;
    unsigned char code[CODE_BYTES];
    if (peek_memory(code, position.code, sizeof code) != sizeof code ||
        word_in(code, OBJECT_TYPE) != code_type)
        return (struct script_frame){0};
    const uint64_t identity =
        hash_mix(hash_mix(word_in(code, layout->code_name)) + word_in(code, layout->code_file)) +
        word_in(code, layout->code_lines);
    const struct known_position checked = {known && known->identity == identity ? known->frame
                                                                                : describe(code, position),
                                           identity, names.stacks};
    if (known)
        *known = checked;
    else if (names.positions.count < MAX_POSITIONS && VECTOR_PUSH(&names.positions, checked))
        id_map_put(&names.by_position, key, (uint32_t)names.positions.count - 1);
    return checked.frame;
}

size_t python_name_stack(const struct python_stack *stack, struct script_frame frames[MAX_PYTHON_DEPTH])
{
    size_t depth = 0;
    names.stacks++;
    for (size_t i = 0; i < stack->depth; i++) {
        frames[depth] = frame_at(stack->at[i]);
        depth += frames[depth].function && frames[depth].file && !is_interpreter_frame(&frames[depth]);
    }
    return depth;
}

void python_names_free(void)
{
    string_table_free(&names.strings);
    id_map_free(&names.by_position);
    free(names.positions.at);
}
