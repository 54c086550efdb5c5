/* The content of a block of totals: the members of a struct thread_totals, as LEB128 numbers. */
#pragma once

#include "common/totals.h"

/* Appends it. False when memory ran out. */
bool totals_encode(struct thread_totals *totals, byte_vector *content);
/* Fills all-zero totals, which must be freed either way. False when the content makes no sense. */
bool totals_decode(struct thread_totals *totals, byte_vector *content);
