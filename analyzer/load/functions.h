/* The sampled call paths, as a tree of the program's own functions. The frames of libraries that a program
 * only uses, such as the C++ templates and NumPy, count for their callers. It is the same in every process.
 */
#pragma once

#include "analyzer/load/activities.h"
#include "analyzer/source/definitions.h"

/* Function 0 and node 0 stand for no stack. */
enum { NO_FUNCTION = 0, ROOT_NODE = 0 };

struct function {
    uint32_t name;
    bool is_unnamed; /* known only by its address */
    bool calls_mpi;  /* or one that it calls does */
};

struct function_node {
    uint32_t parent, function;
};

/* What a calling context amounts to. */
struct own_frame {
    uint32_t node;
    uint32_t context; /* the innermost of its frames that is the program's own, or ID_NONE */
    bool is_in_script;
};

struct functions {
    TABLE(struct function) all;
    TABLE(struct function_node) nodes; /* a parent precedes its children */
    TABLE(struct own_frame) of_context;
    struct id_map by_name;
};

/* May add strings. */
void functions_make(struct functions *functions, struct definitions *definitions);
/* Once the activities are unified. */
void functions_find_callers_of_mpi(struct functions *functions, const struct activities *activities);
void functions_free(struct functions *functions);

static inline uint32_t node_of_context(const struct functions *functions, uint32_t context)
{
    return context == ID_NONE ? ROOT_NODE : functions->of_context.at[context].node;
}
