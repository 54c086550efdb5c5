/* Built twice, so that the same addresses hold another function with another frame size. */
#include "tests/programs/stacks/probe.h"

#include <stdio.h>
#include <stdlib.h>

#ifndef WORK
#define WORK work
#define FRAME_SIZE 256
#endif

void enter_plugin(const char *own_path);

__attribute__((noinline)) static void WORK(void)
{
    volatile char frame[FRAME_SIZE];
    frame[FRAME_SIZE - 1] = 0;
    MPI_Show();
    frame[FRAME_SIZE - 1]++;
}

void enter_plugin(const char *own_path)
{
    const char *replacement = getenv("REPLACE_WITH");
    if (replacement)
        rename(replacement, own_path);
    WORK();
    __asm__ volatile("");
}
