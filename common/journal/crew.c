#include "common/journal/crew.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { PIECE_SIZE = 32 << 10 };

size_t crew_children(const struct crew *crew, uint32_t children[CREW_CHILDREN_MOST])
{
    size_t count = 0;
    for (uint32_t bit = 1; !(crew->rank & bit) && bit < crew->size - crew->rank; bit *= 2)
        children[count++] = crew->rank + bit;
    return count;
}

static size_t piece_at(size_t at, size_t size)
{
    return size - at < PIECE_SIZE ? size - at : PIECE_SIZE;
}

/* In pieces, so that a receiver without memory can still drain the message. */
void crew_send_sized(const struct crew *crew, uint32_t to, const void *bytes, size_t size)
{
    crew->send(crew, to, &size, sizeof size);
    for (size_t at = 0; at < size; at += PIECE_SIZE)
        crew->send(crew, to, (const char *)bytes + at, piece_at(at, size));
}

void *crew_receive_sized(const struct crew *crew, uint32_t from, size_t *size)
{
    char drain[PIECE_SIZE];
    crew->receive(crew, from, size, sizeof *size);
    char *bytes = malloc(*size + 1);
    for (size_t at = 0; at < *size; at += PIECE_SIZE)
        crew->receive(crew, from, bytes ? bytes + at : drain, piece_at(at, *size));
    if (!bytes)
        *size = 0;
    return bytes;
}

void crew_broadcast(const struct crew *crew, void *value, size_t size)
{
    uint32_t children[CREW_CHILDREN_MOST];
    if (crew->rank)
        crew->receive(crew, crew_parent(crew), value, size);
    for (size_t i = crew_children(crew, children); i--;)
        crew->send(crew, children[i], value, size);
}

void crew_combine(const struct crew *crew, void *value, size_t size,
                  void (*combine)(void *lower, const void *higher))
{
    uint32_t children[CREW_CHILDREN_MOST];
    const size_t count = crew_children(crew, children);
    for (size_t i = 0; i < count; i++) {
        _Alignas(max_align_t) char theirs[CREW_VALUE_MOST];
        crew->receive(crew, children[i], theirs, size);
        combine(value, theirs);
    }
    if (crew->rank)
        crew->send(crew, crew_parent(crew), value, size);
    crew_broadcast(crew, value, size);
}

void crew_barrier(const struct crew *crew)
{
    crew_agree(crew, &(struct failure){0});
}

bool failed(struct failure *failure, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!failure->text[0])
        vsnprintf(failure->text, sizeof failure->text, format, arguments);
    va_end(arguments);
    return false;
}

static void keep_first_failure(void *lower, const void *higher)
{
    struct failure *kept = lower;
    if (!kept->text[0])
        *kept = *(const struct failure *)higher;
}

bool crew_agree(const struct crew *crew, struct failure *failure)
{
    crew_combine(crew, failure, sizeof *failure, keep_first_failure);
    return !failure->text[0];
}
