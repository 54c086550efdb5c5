#include "recorder/callpath/hazards.h"

#include <dlfcn.h>
#include <link.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/auxv.h>

static struct {
    const char *name;
    enum stack_hazard hazard;
    uintptr_t starts[2]; /* the program's, which may be only a stub, and the next one */
} functions[] = {
    {"malloc", HAZARD_ALLOCATOR, {0}},         {"calloc", HAZARD_ALLOCATOR, {0}},
    {"realloc", HAZARD_ALLOCATOR, {0}},        {"free", HAZARD_ALLOCATOR, {0}},
    {"posix_memalign", HAZARD_ALLOCATOR, {0}}, {"aligned_alloc", HAZARD_ALLOCATOR, {0}},
    {"memalign", HAZARD_ALLOCATOR, {0}},       {"dl_iterate_phdr", HAZARD_LOADER, {0}},
};
enum { FUNCTION_COUNT = sizeof functions / sizeof *functions };

static uintptr_t loader_start, loader_size;

static int measure_loader(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (size_t i = 0; loader_start && info->dlpi_addr == loader_start && i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_LOAD)
            loader_size = info->dlpi_phdr[i].p_vaddr + info->dlpi_phdr[i].p_memsz;
    return loader_size != 0;
}

__attribute__((constructor)) static void find_hazards(void)
{
    for (size_t i = 0; i < FUNCTION_COUNT; i++) {
        functions[i].starts[0] = (uintptr_t)dlsym(RTLD_DEFAULT, functions[i].name);
        functions[i].starts[1] = (uintptr_t)dlsym(RTLD_NEXT, functions[i].name);
    }
    loader_start = getauxval(AT_BASE);
    dl_iterate_phdr(measure_loader, NULL);
    dlerror(); /* or the program would find our failure there */
    /* The unwinder sets itself up on first use, which must not happen in a signal handler. */
    stack_hazards();
}

unsigned function_hazards(uintptr_t start)
{
    for (size_t i = 0; start && i < FUNCTION_COUNT; i++)
        if (start == functions[i].starts[0] || start == functions[i].starts[1])
            return functions[i].hazard;
    return 0;
}

unsigned frame_hazards(struct _Unwind_Context *frame)
{
    int interrupted = 0;
    const uintptr_t address = _Unwind_GetIPInfo(frame, &interrupted);
    return (interrupted ? HAZARD_SIGNAL_HANDLER : 0) |
           (address - loader_start < loader_size ? HAZARD_LOADER : 0) |
           function_hazards(_Unwind_GetRegionStart(frame));
}

static _Unwind_Reason_Code note_hazards(struct _Unwind_Context *frame, void *hazards)
{
    return (*(unsigned *)hazards = frame_hazards(frame)) ? _URC_END_OF_STACK : _URC_NO_REASON;
}

unsigned stack_hazards(void)
{
    unsigned hazards = 0;
    _Unwind_Backtrace(note_hazards, &hazards);
    return hazards;
}
