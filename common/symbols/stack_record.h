/* What the recorder stores about stacks, so that another process can name them later. */
#pragma once

#include <stdint.h>

#define CALLPATH_NONE UINT32_MAX
#define MODULE_NONE UINT32_MAX

enum { MAX_STACK_RECORD = 4096, MAX_BUILD_ID = 64 };

/* Modules count from 0 in the order of their records. So do the nodes, of both kinds together. */
enum stack_record_kind {
    STACK_MODULE, /* followed by the build id in hexadecimal and the path, each with its NUL */
    STACK_NATIVE, /* a node in machine code */
    STACK_SCRIPT, /* a node in Python; followed by the function and the file, each with its NUL */
};

enum stack_node_flag {
    STACK_IS_MAIN = 1,     /* called by the C library's start-up code, so `main` even without a symbol */
    STACK_CALLER_ONLY = 2, /* stands for one function, without those that it was inlined into */
};

struct stack_record {
    uint32_t kind;
    uint32_t flags;
    uint32_t parent; /* the calling node, or CALLPATH_NONE */
    uint32_t module; /* of a native node, or MODULE_NONE */
    uint64_t place;  /* a native node's address as the module's file counts it; a script node's line */
};
