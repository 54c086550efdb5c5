#include "common/otf2/guard.h"

#include "common/archive_names.h"
#include "common/files.h"
#include "common/otf2/event_writer.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_SIZE = EVENT_CHUNK_SIZE, BYTES_PER_GROUP_MEMBER = 10 };

struct escape {
    jmp_buf jump;
    struct failure *failure;
};

static OTF2_ErrorCode jump_out(void *data, const char *file, uint64_t line, const char *function,
                               OTF2_ErrorCode code, const char *format, va_list arguments)
{
    (void)file, (void)line, (void)function, (void)format, (void)arguments;
    struct escape *escape = data;
    if (code == OTF2_WARNING || code == OTF2_DEPRECATED)
        return code;
    failed(escape->failure, "%s", OTF2_Error_GetDescription(code));
    longjmp(escape->jump, 1);
}

static bool attempt(struct escape *escape, void (*work)(void *context), void *context)
{
    if (setjmp(escape->jump))
        return false;
    work(context);
    return true;
}

bool otf2_guarded(void (*work)(void *context), void *context, struct failure *failure)
{
    struct escape escape = {.failure = failure};
    const struct held_signal was_held = hold_file_size_signal();
    const OTF2_ErrorCallback previous = OTF2_Error_RegisterCallback(jump_out, &escape);
    const bool done = attempt(&escape, work, context);
    OTF2_Error_RegisterCallback(previous, NULL);
    release_file_size_signal(was_held);
    return done;
}

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location, void *caller,
                                   bool final)
{
    (void)data, (void)type, (void)location, (void)caller, (void) final;
    return OTF2_FLUSH;
}

/* Refusing a second chunk makes libotf2 write the first, which bounds its memory. */
static void *allocate_one_chunk(void *data, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
                                uint64_t size)
{
    (void)data, (void)type, (void)location;
    return *chunk ? NULL : (*chunk = malloc(size));
}

static void free_chunk(void *data, OTF2_FileType type, OTF2_LocationRef location, void **chunk, bool final)
{
    (void)data, (void)type, (void)location, (void) final;
    free(*chunk);
    *chunk = NULL;
}

/* A secondary archive poses as process 1 of 2, whose process 0 always reports success. */
static OTF2_CallbackCode posed_size(void *data, OTF2_CollectiveContext *context, uint32_t *size)
{
    (void)data, (void)context;
    *size = 2;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode posed_rank(void *data, OTF2_CollectiveContext *context, uint32_t *rank)
{
    (void)data, (void)context;
    *rank = 1;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode posed_broadcast(void *data, OTF2_CollectiveContext *context, void *values,
                                         uint32_t count, OTF2_Type type, uint32_t root)
{
    (void)data, (void)context, (void)root;
    const size_t size = type == OTF2_TYPE_INT64 || type == OTF2_TYPE_UINT64   ? sizeof(int64_t)
                        : type == OTF2_TYPE_INT32 || type == OTF2_TYPE_UINT32 ? sizeof(int32_t)
                                                                              : 1;
    memset(values, OTF2_SUCCESS, count * size);
    return OTF2_CALLBACK_SUCCESS;
}

/* libotf2 insists on the other collectives, but calls none of them for plain files. */
static void never_called(void)
{
}

OTF2_Archive *otf2_open_for_writing(const char *folder, uint32_t rank_count, bool primary)
{
    static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = always_flush};
    static const OTF2_MemoryCallbacks memory = {allocate_one_chunk, free_chunk};
    static const OTF2_CollectiveCallbacks secondary = {
        .otf2_get_size = posed_size,
        .otf2_get_rank = posed_rank,
        .otf2_bcast = posed_broadcast,
        .otf2_barrier = (OTF2_Collectives_Barrier)never_called,
        .otf2_gather = (OTF2_Collectives_Gather)never_called,
        .otf2_gatherv = (OTF2_Collectives_Gatherv)never_called,
        .otf2_scatter = (OTF2_Collectives_Scatter)never_called,
        .otf2_scatterv = (OTF2_Collectives_Scatterv)never_called,
    };
    const uint64_t definition_chunk =
        CHUNK_SIZE * (1 + (uint64_t)rank_count * BYTES_PER_GROUP_MEMBER / CHUNK_SIZE);
    OTF2_Archive *archive = OTF2_Archive_Open(folder, ARCHIVE_NAME, OTF2_FILEMODE_WRITE, CHUNK_SIZE,
                                              definition_chunk, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetMemoryCallbacks(archive, &memory, NULL);
    if (primary)
        OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    else
        OTF2_Archive_SetCollectiveCallbacks(archive, &secondary, NULL, NULL, NULL);
    return archive;
}
