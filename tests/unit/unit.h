/* Check tests that register themselves. Each runs in its own process, inside a new empty folder. */
#pragma once

#include <check.h>

/* TEST(name) { ... } */
#define TEST(name) LOOP_TEST(name, 1)

/* Runs `count` times, with `iteration` counting from 0. */
#define LOOP_TEST(name, count)                                       \
    static void name(int iteration);                                 \
    __attribute__((constructor)) static void register_##name(void)   \
    {                                                                \
        static const TTest test = {#name, name, __FILE__, __LINE__}; \
        unit_register(&test, (int)(count));                          \
    }                                                                \
    static void name(__attribute__((unused)) int iteration)

#define LENGTH_OF(array) (sizeof(array) / sizeof((array)[0]))

void unit_register(const TTest *test, int count);

/* Standard error goes to a file between these two. The text is valid until the next capture. */
void capture_stderr(void);
const char *captured_stderr(void);
