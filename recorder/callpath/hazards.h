/* What the calling thread is in the middle of, as its stack shows. Nothing here allocates or locks. */
#pragma once

#include <stdint.h>
#include <unwind.h>

/* Bits. The allocator and the loader hold locks that the recorder's slow paths need, and a signal handler may
 * have interrupted anything. */
enum stack_hazard { HAZARD_SIGNAL_HANDLER = 1, HAZARD_ALLOCATOR = 2, HAZARD_LOADER = 4 };

/* Of the function at this address, which has no frame where it was inlined. */
unsigned function_hazards(uintptr_t start);
unsigned frame_hazards(struct _Unwind_Context *frame);
/* Those of the innermost frame that has any. Takes some microseconds. */
unsigned stack_hazards(void);
