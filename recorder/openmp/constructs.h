/* The OpenMP constructs that a thread is inside. They are followed whether or not the thread is recorded, so
 * that a recording can start or resume within them. Every OMPT callback goes:
 *
 *     struct callback callback = callback_begin();   ...   callback_end(&callback);
 */
#pragma once

#include "common/archive_names.h"
#include "common/openmp_names.h"
#include "recorder/thread.h"

struct open_construct {
    enum construct kind;
    bool entered;      /* its Enter was recorded, and its Leave was not */
    uint32_t callpath; /* a definition, or ID_NONE */
    uint64_t id;       /* of the team or task; of a barrier, its number; of a taskwait, the waiting task */
    uint32_t size, member;      /* of a team */
    uint64_t barriers;          /* that the team has begun */
    bool is_hidden;             /* a team that does a device's work */
    bool from_gcc;              /* the team was started through libgomp's interface */
    const void *task, *resumes; /* the runtime's data of a task, and of the one that it interrupted */
};

struct openmp_thread {
    VECTOR(struct open_construct) open;
    bool lost;             /* memory ran out */
    bool is_worker;        /* the runtime started it for its teams */
    bool missed_team;      /* some open team has no Enter */
    uint32_t hidden_teams; /* open ones, within which nothing is recorded */
    uint32_t open_tasks;   /* explicit ones */
    struct id_map sites;   /* call paths, by return address */
    uint64_t unloads;      /* the count for which `sites` holds */
    uint64_t next_id;
};

extern _Thread_local struct openmp_thread openmp_thread __attribute__((tls_model("initial-exec")));

struct callback {
    struct thread *thread; /* NULL while the thread's events go nowhere */
    bool recorded;
    uint64_t time;
    int saved_errno;
};

struct callback callback_begin(void);
void callback_end(const struct callback *callback);

/* Where the program called the runtime. `return_address` is the runtime's word on that, or NULL. */
uint32_t callback_callpath(const struct callback *callback, const void *return_address);
/* The same without the callers. */
uint32_t callback_site(const struct callback *callback, const void *return_address);
/* A number of ID_BITS bits that no other call in this process gives, until they run out. Never 0. */
enum { ID_BITS = 42 };
uint64_t new_openmp_id(void);

/* These two record without following, and only if the callback is recorded. */
void record_enter(const struct callback *callback, enum construct kind, uint32_t callpath);
void record_leave(const struct callback *callback, enum construct kind);

void construct_open(const struct callback *callback, struct open_construct construct);
/* Closes the construct, and any that are open inside it. Does nothing for NULL. */
void construct_close(const struct callback *callback, const struct open_construct *construct);
/* A call of the runtime is left while a task runs inside it, and entered again afterwards. */
void construct_suspend(const struct callback *callback);
void construct_resume(const struct callback *callback);

/* Both are NULL if there is none. */
struct open_construct *innermost_construct(void);
struct open_construct *innermost_team(void);

void constructs_forget_thread(void);
