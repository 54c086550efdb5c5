/* MPI-IO. */
#include "recorder/define.h"
#include "recorder/mpi/hooks.h"
#include "recorder/mpi/skipped.h"

#include <stdlib.h>

struct file {
    uint32_t handle; /* its definition */
    uint32_t comm;   /* one that stands for it, or ID_NONE */
    uint64_t split;  /* the recorded split collective in progress, or 0 */
};

void record_file_collective(struct call *call)
{
    if (!call->file || !call_is_traced(call, call->file->comm))
        return;
    if (takes_place(call, (struct channel){.note = NOTE_SKIPPED_COLLECTIVES, .scope = call->file->comm}))
        record_attribute(call->thread, ATTRIBUTE_COMM, call->file->comm);
}

void record_file_open(struct call *call, const char *name, MPI_File made)
{
    struct file *file = call->file = calloc(1, sizeof *file);
    if (!file) {
        recording_had_memory(false);
        return;
    }
    const uint32_t text = define_string(name);
    const uint32_t on_disk = define((struct definition){DEFINE_IO_FILE, {text}, {0}}, NULL, 0);
    file->comm = define_comm_like(call->comm, call->function->name);
    file->handle =
        define_next((struct definition){DEFINE_IO_HANDLE, {text, on_disk, file->comm}, {0}}, file->comm);
    define_forget_series(file->comm);
    record_file_collective(call);
    free(handles_put(HANDLE_FILE, HANDLE_KEY(made), file));
}

void intend_file(struct call *call, MPI_File handle, bool collective)
{
    call->file = handles_get(&mpi_of(call->thread)->handles, HANDLE_FILE, HANDLE_KEY(handle));
    if (call->file && collective)
        call_intend(call,
                    (struct operation){OPERATION_COLLECTIVE, call->file->comm, call_region(call), 0, 0});
}

void intend_file_close(struct call *call, const MPI_File *handle)
{
    intend_file(call, handle ? *handle : MPI_FILE_NULL, true);
    call->handle = handle ? HANDLE_KEY(*handle) : 0;
    handles_take(HANDLE_FILE, call->handle);
}

void record_file_close(struct call *call, int result)
{
    if (result == MPI_SUCCESS) {
        record_file_collective(call);
        if (call->file) {
            define_release(call->file->handle);
            define_release(call->file->comm);
        }
        free(call->file);
    } else if (call->file) {
        free(handles_put(HANDLE_FILE, call->handle, call->file));
    }
}

/* Returns the operation's id, or 0 when it is not recorded. */
static uint64_t begin_operation(const struct call *call, OTF2_IoOperationMode mode, bool collective,
                                OTF2_IoOperationFlag flags, uint64_t bytes)
{
    if (!call->file || !call->recorded)
        return 0;
    const uint64_t id = new_id(call->thread);
    RECORD_EARLY(call, EVENT_IO_BEGIN, call->file->handle, mode,
                 flags | (collective ? OTF2_IO_OPERATION_FLAG_COLLECTIVE : 0), bytes, id);
    return id;
}

static void complete_operation(const struct call *call, uint64_t id, const MPI_Status *status)
{
    if (id && call->recorded)
        RECORD_LATE(call, EVENT_IO_COMPLETE, call->file->handle, bytes_in_status(status), id);
}

void record_io(struct call *call, OTF2_IoOperationMode mode, bool collective, uint64_t bytes,
               const MPI_Status *status)
{
    const uint64_t id = begin_operation(call, mode, collective, OTF2_IO_OPERATION_FLAG_NONE, bytes);
    /* Libraries may leave the status of an empty transfer untouched. */
    if (bytes)
        complete_operation(call, id, status);
    else if (id)
        RECORD_LATE(call, EVENT_IO_COMPLETE, call->file->handle, 0, id);
    if (collective)
        record_file_collective(call);
}

void record_io_request(struct call *call, OTF2_IoOperationMode mode, bool collective, uint64_t bytes,
                       const MPI_Request *request)
{
    const uint64_t id = begin_operation(call, mode, collective, OTF2_IO_OPERATION_FLAG_NON_BLOCKING, bytes);
    if (id)
        requests_add(
            call->thread, HANDLE_KEY(*request), request,
            &(struct request){
                .id = id, .kind = REQUEST_IO, .active = true, .recorded = true, .scope = call->file->handle});
}

/* A library may do the collective work in either half, so both count as collectives. */
void record_split_begin(struct call *call, OTF2_IoOperationMode mode, uint64_t bytes)
{
    if (call->file)
        call->file->split = begin_operation(call, mode, true, OTF2_IO_OPERATION_FLAG_NON_BLOCKING, bytes);
    record_file_collective(call);
}

void record_split_end(struct call *call, const MPI_Status *status)
{
    if (call->file)
        complete_operation(call, call->file->split, status);
    record_file_collective(call);
}
