/* The native half of script.py's "hogged" case. */
#include "tests/programs/stacks/probe.h"

#include <stdatomic.h>
#include <unistd.h>

static atomic_int stage;

static void await(int wanted)
{
    while (stage < wanted)
        usleep(100);
}

void await_caller(void)
{
    await(1);
}

void hold_until_shown(void)
{
    stage = 2;
    await(3);
}

void show_once_held(void)
{
    stage = 1;
    await(2);
    MPI_Show();
    stage = 3;
}
