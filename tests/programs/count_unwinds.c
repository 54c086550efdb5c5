/* A preload that counts the calls of libgcc's unwinder, and prints that at the end. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unwind.h>

static atomic_int unwinds;

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
_Unwind_Reason_Code _Unwind_Backtrace(_Unwind_Trace_Fn visit, void *data)
{
    unwinds++;
    return ((__typeof__(_Unwind_Backtrace) *)dlsym(RTLD_NEXT, "_Unwind_Backtrace"))(visit, data);
}

__attribute__((destructor)) static void print_count(void)
{
    printf("unwinds %d\n", unwinds);
}
