/* The regions that stand for OpenMP constructs. docs/archive-format.md says what each one holds. */
#pragma once

/* X(id, name, OTF2 region role). Up to TASK, a region holds the program's own code. The others are calls of
 * the runtime, which hold no region. From SET_LOCK on, each way to acquire is followed by its release. */
#define OPENMP_CONSTRUCTS(X)                                      \
    X(PARALLEL, "omp parallel", PARALLEL)                         \
    X(LOOP, "omp for", LOOP)                                      \
    X(SECTIONS, "omp sections", SECTIONS)                         \
    X(SINGLE, "omp single", SINGLE_SBLOCK)                        \
    X(TASK, "omp task", TASK)                                     \
    X(FORK, "omp fork", WRAPPER)                                  \
    X(BARRIER, "omp barrier", BARRIER)                            \
    X(IMPLICIT_BARRIER, "omp implicit barrier", IMPLICIT_BARRIER) \
    X(TASK_CREATE, "omp task create", TASK_CREATE)                \
    X(TASKWAIT, "omp taskwait", TASK_WAIT)                        \
    X(TASKGROUP, "omp end taskgroup", TASK_WAIT)                  \
    X(SET_LOCK, "omp_set_lock", WRAPPER)                          \
    X(UNSET_LOCK, "omp_unset_lock", WRAPPER)                      \
    X(CRITICAL, "omp critical", CRITICAL)                         \
    X(END_CRITICAL, "omp end critical", CRITICAL)                 \
    X(ORDERED, "omp ordered", ORDERED)                            \
    X(END_ORDERED, "omp end ordered", ORDERED)                    \
    X(ATOMIC, "omp atomic", ATOMIC)                               \
    X(END_ATOMIC, "omp end atomic", ATOMIC)

#define CONSTRUCT_ID(id, name, role) OMP_##id,
enum construct { OMP_NONE, OPENMP_CONSTRUCTS(CONSTRUCT_ID) CONSTRUCT_COUNT };
#undef CONSTRUCT_ID
