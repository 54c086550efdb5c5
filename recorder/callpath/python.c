#include "recorder/callpath/python.h"

#include "common/symbols/source_frames.h"
#include "recorder/callpath/callpath.h"
#include "recorder/callpath/helper_thread.h"
#include "recorder/callpath/python_peek.h"
#include "recorder/callpath/python_traceback.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* A cached code object is kept alive, or another could take its address. */
enum { MAX_CODES = 1 << 14 };

/* Nanoseconds to wait for the lock. Python hands it over after 5 ms, which is worth waiting for only where
 * there is no other way to the frames. */
enum { SHORT_PATIENCE = 200000, LONG_PATIENCE = 50000000 };

/* X(result, name, parameters); every object of Python's is a plain pointer here. */
#define PYTHON_FUNCTIONS(X)                                   \
    X(int, Py_IsInitialized, (void))                          \
    X(void, Py_IncRef, (void *))                              \
    X(void, Py_DecRef, (void *))                              \
    X(void *, PyGILState_GetThisThreadState, (void))          \
    X(int, PyGILState_Check, (void))                          \
    X(int, PyGILState_Ensure, (void))                         \
    X(void, PyGILState_Release, (int))                        \
    X(void *, PyInterpreterState_Head, (void))                \
    X(void *, PyInterpreterState_Next, (void *))              \
    X(void *, PyInterpreterState_ThreadHead, (void *))        \
    X(void *, PyThreadState_New, (void *))                    \
    X(void, PyEval_RestoreThread, (void *))                   \
    X(void *, PyEval_SaveThread, (void))                      \
    X(void *, PyThreadState_Next, (void *))                   \
    X(void *, PyThreadState_GetFrame, (void *))               \
    X(void *, PyFrame_GetBack, (void *))                      \
    X(void *, PyFrame_GetCode, (void *))                      \
    X(int, PyFrame_GetLineNumber, (void *))                   \
    X(void *, PyObject_GetAttrString, (void *, const char *)) \
    X(const char *, PyUnicode_AsUTF8, (void *))               \
    X(void, PyErr_Fetch, (void **, void **, void **))         \
    X(void, PyErr_Restore, (void *, void *, void *))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declaration */
#define DECLARE(result, name, parameters) result(*name) parameters;
static struct {
    PYTHON_FUNCTIONS(DECLARE)
    /* These may be missing. */
    int (*PyGC_Disable)(void);
    int (*PyGC_Enable)(void);
    traceback_writer *write_traceback;
} api;

static bool present;

static bool find(void *function_pointer, const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    memcpy(function_pointer, &address, sizeof address);
    return address != NULL;
}

void python_start(void)
{
#define FIND(result, name, parameters) &&find(&api.name, #name)
    present = true PYTHON_FUNCTIONS(FIND);
    if (present) {
        find(&api.PyGC_Disable, "PyGC_Disable");
        find(&api.PyGC_Enable, "PyGC_Enable");
        if (!find(&api.write_traceback, "PyUnstable_DumpTraceback"))
            find(&api.write_traceback, "_Py_DumpTraceback");
    }
    python_peek_start();
    dlerror(); /* or the program would find our failure there */
}

bool python_is_present(void)
{
    return present;
}

static const char *text_attribute(struct python_reader *reader, void *object, const char *name)
{
    void *value = api.PyObject_GetAttrString(object, name);
    const char *text = value ? api.PyUnicode_AsUTF8(value) : NULL;
    const char *kept = kept_text(&reader->strings, text ? text : "?");
    api.Py_DecRef(value);
    return kept;
}

/* Takes the reference to `code`. */
static struct script_frame describe(struct python_reader *reader, void *frame, void *code)
{
    const uint32_t known = id_map_get(&reader->code_by_address, (uintptr_t)code);
    struct script_frame described = {0};
    bool keep_code = false;
    if (known != ID_NONE) {
        described = reader->codes.at[known];
    } else {
        described.function = text_attribute(reader, code, "co_name");
        described.file = text_attribute(reader, code, "co_filename");
        keep_code = reader->codes.count < MAX_CODES && VECTOR_PUSH(&reader->codes, described) &&
                    id_map_put(&reader->code_by_address, (uintptr_t)code, (uint32_t)reader->codes.count - 1);
    }
    if (!keep_code)
        api.Py_DecRef(code);
    const int line = api.PyFrame_GetLineNumber(frame);
    described.line = line > 0 ? (uint32_t)line : 0;
    return described;
}

/* So that no other can take its address. A frame of C may have something else in the place of code. */
static bool keep_alive(struct python_reader *reader, uintptr_t code)
{
    if (id_map_get(&reader->kept_alive, code) != ID_NONE || !python_is_code(code))
        return true;
    if (reader->kept_alive.count >= MAX_CODES || !id_map_put(&reader->kept_alive, code, 0))
        return false;
    api.Py_IncRef((void *)code); // NOLINT(performance-no-int-to-ptr)
    return true;
}

/* Also looks for each frame among those that memory shows, which has the interpreter's own besides. */
static void read_with_lock(struct python_reader *reader, void *thread_state)
{
    /* Asking for a frame allocates one, and a collection would run the program's finalizers in here. */
    const bool collecting = api.PyGC_Disable && api.PyGC_Enable && api.PyGC_Disable();
    void *error[3];
    api.PyErr_Fetch(&error[0], &error[1], &error[2]);
    struct python_stack seen;
    size_t passed = 0;
    python_note_stack((uintptr_t)thread_state, &seen);
    void *frame = api.PyThreadState_GetFrame(thread_state);
    while (frame && reader->frames.count < MAX_CALLPATH_DEPTH) {
        void *code = api.PyFrame_GetCode(frame);
        while (passed++ < seen.depth && seen.at[passed - 1].code != (uintptr_t)code)
            continue;
        const struct script_frame described = describe(reader, frame, code);
        if (!described.function || !described.file || !VECTOR_PUSH(&reader->frames, described))
            break;
        void *caller = api.PyFrame_GetBack(frame);
        api.Py_DecRef(frame);
        frame = caller;
    }
    reader->key_lasts = !frame && passed && passed <= seen.depth;
    for (size_t i = 0; reader->key_lasts && i < seen.depth; i++)
        reader->key_lasts = keep_alive(reader, seen.at[i].code);
    reader->knows_layout |= reader->key_lasts;
    api.Py_DecRef(frame);
    api.PyErr_Restore(error[0], error[1], error[2]);
    if (collecting)
        api.PyGC_Enable();
}

static void *_Atomic helper_state;

static bool join_interpreter(void)
{
    helper_state = api.PyThreadState_New(api.PyInterpreterState_Head());
    return helper_state != NULL;
}

static void take_interpreter_lock(void)
{
    api.PyEval_RestoreThread(helper_state);
}

static void release_interpreter_lock(void)
{
    api.PyEval_SaveThread();
}

struct reading {
    struct python_reader *reader;
    void *thread_state;
};

static void read_for_other_thread(void *data)
{
    const struct reading *reading = data;
    read_with_lock(reading->reader, reading->thread_state);
}

/* Whoever holds the lock might be waiting for this thread, so another one asks for it. */
static bool read_by_helper(struct python_reader *reader, void *thread_state)
{
    static struct helper_thread helper = {.prepare = join_interpreter,
                                          .take_lock = take_interpreter_lock,
                                          .release_lock = release_interpreter_lock};
    return helper_run(&helper, read_for_other_thread, &(struct reading){reader, thread_state},
                      api.write_traceback ? SHORT_PATIENCE : LONG_PATIENCE);
}

bool is_interpreter_frame(const struct script_frame *frame)
{
    return strncmp(frame->file, "<frozen ", 8) == 0 ||
           strcmp(frame->function, "<interpreter trampoline>") == 0;
}

static void drop_interpreter_frames(struct python_reader *reader)
{
    size_t kept = 0;
    for (size_t i = 0; i < reader->frames.count; i++)
        if (!is_interpreter_frame(&reader->frames.at[i]))
            reader->frames.at[kept++] = reader->frames.at[i];
    reader->frames.count = kept;
}

/* The helper's thread never holds the lock for long, so it does not count. */
static bool is_only_thread(void *interpreter, void *thread_state)
{
    void *listed = api.PyInterpreterState_ThreadHead(interpreter);
    while (listed && (listed == thread_state || listed == helper_state))
        listed = api.PyThreadState_Next(listed);
    return !listed;
}

static void *own_thread_state(void)
{
    return present && api.Py_IsInitialized() ? api.PyGILState_GetThisThreadState() : NULL;
}

uint64_t python_frames_key(const struct python_reader *reader)
{
    const void *thread_state = reader->knows_layout ? own_thread_state() : NULL;
    return thread_state ? python_own_stack_key(thread_state) : 0;
}

void python_read_frames(struct python_reader *reader)
{
    reader->frames.count = 0;
    reader->key_lasts = false;
    void *thread_state = own_thread_state();
    if (!thread_state)
        return;
    /* With several interpreters, PyGILState_Check says yes to everyone. */
    void *interpreter = api.PyInterpreterState_Head();
    const bool one_interpreter = !api.PyInterpreterState_Next(interpreter);
    if (one_interpreter && api.PyGILState_Check()) {
        read_with_lock(reader, thread_state);
    } else if (one_interpreter && is_only_thread(interpreter, thread_state)) {
        /* The only Python thread finds the lock free. */
        const int before = api.PyGILState_Ensure();
        read_with_lock(reader, thread_state);
        api.PyGILState_Release(before);
    } else if (!(one_interpreter && read_by_helper(reader, thread_state)) && api.write_traceback) {
        python_read_traceback(reader, api.write_traceback, thread_state);
    }
    drop_interpreter_frames(reader);
}

void python_reader_free(struct python_reader *reader)
{
    free(reader->frames.at);
    free(reader->codes.at);
    id_map_free(&reader->code_by_address);
    id_map_free(&reader->kept_alive);
    string_table_free(&reader->strings);
}
