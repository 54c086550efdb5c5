/* Lists whose items begin with an address. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef int item_order(const void *left, const void *right);

int compare_addresses(const void *left, const void *right);

/* As qsort, for an order that puts the address first. Every rank sorts its program's symbols in MPI_Finalize.
 */
void sort_by_address(void *items, size_t count, size_t item_size, item_order *order);
#define SORT_BY_ADDRESS(vector, order) \
    sort_by_address((vector)->at, (vector)->count, sizeof *(vector)->at, order)

/* How many of the sorted items begin at or before this address. */
size_t count_up_to_address(const void *items, size_t count, size_t item_size, uint64_t address);
#define COUNT_UP_TO_ADDRESS(vector, address) \
    count_up_to_address((vector)->at, (vector)->count, sizeof *(vector)->at, address)
