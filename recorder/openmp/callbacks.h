/* The OMPT callbacks, with the signatures of the OpenMP specification. */
#pragma once

#include <omp-tools.h>

/* teams.c */
void on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel,
                       unsigned requested, int flags, const void *return_address);
void on_parallel_end(ompt_data_t *parallel, ompt_data_t *task, int flags, const void *return_address);
void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task, unsigned size,
                      unsigned member, int flags);
void on_work(ompt_work_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
             uint64_t count, const void *return_address);
void on_sync_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                  ompt_data_t *task, const void *return_address);
void teams_forget_thread(void);

/* tasks.c */
void on_task_create(ompt_data_t *parent, const ompt_frame_t *frame, ompt_data_t *task, int flags,
                    int has_dependences, const void *return_address);
void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next);
/* The id that the archive knows a task by, or 0. */
uint64_t task_id(const ompt_data_t *task);

/* locks.c */
void on_mutex_acquire(ompt_mutex_t kind, unsigned hint, unsigned implementation, ompt_wait_id_t mutex,
                      const void *return_address);
void on_mutex_acquired(ompt_mutex_t kind, ompt_wait_id_t mutex, const void *return_address);
void on_mutex_released(ompt_mutex_t kind, ompt_wait_id_t mutex, const void *return_address);
void locks_forget_thread(void);

/* target.c */
void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device, ompt_data_t *task,
               ompt_data_t *target_task, ompt_data_t *data, const void *return_address);
void on_target_data(ompt_scope_endpoint_t endpoint, ompt_data_t *target_task, ompt_data_t *data,
                    ompt_id_t *operation, ompt_target_data_op_t kind, void *source, int source_device,
                    void *destination, int destination_device, size_t bytes, const void *return_address);
void on_target_submit(ompt_scope_endpoint_t endpoint, ompt_data_t *data, ompt_id_t *operation,
                      unsigned teams);
void target_forget_thread(void);
