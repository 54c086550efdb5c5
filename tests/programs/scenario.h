/* For programs whose arguments name the functions to run. */
#pragma once

#include "tests/programs/program.h"

#include <string.h>

struct scenario {
    const char *name;
    void (*run)(void);
};

#define SCENARIO(function)  \
    {                       \
#function, function \
    }

/* The list ends with an empty entry. */
static inline void run_scenario(const struct scenario *scenarios, const char *name)
{
    while (scenarios->name && strcmp(scenarios->name, name) != 0)
        scenarios++;
    REQUIRE(scenarios->run != NULL);
    if (scenarios->run)
        scenarios->run();
}
