/* Marks regions and phases of a program for Tarry. C99 or C++; there is nothing to link, except -ldl before
 * glibc 2.34. Without the recorder, or with TARRY_DISABLE defined, the marks do nothing.
 *
 *     tarry_phase_begin("solve");
 *     tarry_region_begin("assemble");
 *     ...
 *     tarry_region_end("assemble");
 *     tarry_phase_end("solve");
 *
 * A mark holds for the thread that makes it. Names are copied.
 */
#ifndef TARRY_H
#define TARRY_H

#include <dlfcn.h>
#include <string.h>

#define TARRY_INLINE static inline __attribute__((no_instrument_function, unused))

/* These numbers and tarry_mark_function are the recorder's binary interface. */
enum tarry_mark_kind { TARRY_REGION_BEGIN, TARRY_REGION_END, TARRY_PHASE_BEGIN, TARRY_PHASE_END };
typedef void tarry_mark_function(int kind, const char *name, size_t length);

TARRY_INLINE void tarry_send_mark(int kind, const char *name)
{
#ifdef TARRY_DISABLE
    (void)kind;
    (void)name;
#else
    /* A weak symbol would not do: the linker settles those in an executable that is not position-independent.
     */
    static char absent;
    static void *known;
    void *found = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (!found) {
        found = dlsym(NULL /* RTLD_DEFAULT */, "tarry_mark");
        if (!found) {
            dlerror();
            found = &absent;
        }
        __atomic_store_n(&known, found, __ATOMIC_RELAXED);
    }
    if (found != &absent && name) {
        tarry_mark_function *mark;
        memcpy(&mark, &found, sizeof mark);
        mark(kind, name, strlen(name));
        __asm__ __volatile__(""); /* no tail call, which would take the caller off its call path */
    }
#endif
}

/* A region appears in call paths under its name. */
TARRY_INLINE void tarry_region_begin(const char *name)
{
    tarry_send_mark(TARRY_REGION_BEGIN, name);
}

TARRY_INLINE void tarry_region_end(const char *name)
{
    tarry_send_mark(TARRY_REGION_END, name);
}

/* A phase is a region for which the report can be read on its own. */
TARRY_INLINE void tarry_phase_begin(const char *name)
{
    tarry_send_mark(TARRY_PHASE_BEGIN, name);
}

TARRY_INLINE void tarry_phase_end(const char *name)
{
    tarry_send_mark(TARRY_PHASE_END, name);
}

#undef TARRY_INLINE
#endif
