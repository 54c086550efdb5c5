/* Stands in for the C library's file functions. */

/* With these, the headers would rename or inline what is defined here. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include "recorder/sampling/file_io.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses): the C
// library's names are reserved
ssize_t __read_chk(int file, void *data, size_t size, size_t room);
ssize_t __pread_chk(int file, void *data, size_t size, off_t at, size_t room);
ssize_t __pread64_chk(int file, void *data, size_t size, off64_t at, size_t room);
size_t __fread_chk(void *data, size_t room, size_t size, size_t count, FILE *stream);
int __fprintf_chk(FILE *stream, int flag, const char *format, ...);
int __vfprintf_chk(FILE *stream, int flag, const char *format, va_list list);

/* Each is looked up at the start, since dlsym is not for signal handlers. */
#define FIND_NEXT(name)                                        \
    static _Atomic any_function next_##name;                   \
    __attribute__((constructor)) static void find_##name(void) \
    {                                                          \
        if (!next_in_libc(&next_##name, #name))                \
            dlerror();                                         \
    }
#define NEXT(name) ((__typeof__(name) *)next_in_libc(&next_##name, #name))

/* The last arguments are the members of a struct io_call, and may use `result`. */
#define TIMED_CALL(type, call, ...) \
    io_begin(io, CALLER_FRAME);     \
    type result = call;             \
    io_end(io, &(struct io_call){__VA_ARGS__, .wrapper_frame = __builtin_frame_address(0)})

#define WRAP(type, name, parameters, arguments, is_file, ...) \
    FIND_NEXT(name)                                           \
    EXPORTED type name parameters                             \
    {                                                         \
        struct thread_io *io = own_io(CALLER_FRAME);          \
        if (!io || !(is_file))                                \
            return NEXT(name) arguments;                      \
        TIMED_CALL(type, NEXT(name) arguments, __VA_ARGS__);  \
        return result;                                        \
    }

#define MOVED(way) .direction = way, .bytes = result > 0 ? (uint64_t)result : 0
#define TRANSFER(name, parameters, arguments, way) \
    WRAP(ssize_t, name, parameters, arguments, true, .descriptor = file, MOVED(way))

TRANSFER(read, (int file, void *data, size_t size), (file, data, size), IO_IN)
TRANSFER(__read_chk, (int file, void *data, size_t size, size_t room), (file, data, size, room), IO_IN)
TRANSFER(pread, (int file, void *data, size_t size, off_t at), (file, data, size, at), IO_IN)
TRANSFER(pread64, (int file, void *data, size_t size, off64_t at), (file, data, size, at), IO_IN)
TRANSFER(__pread_chk, (int file, void *data, size_t size, off_t at, size_t room),
         (file, data, size, at, room), IO_IN)
TRANSFER(__pread64_chk, (int file, void *data, size_t size, off64_t at, size_t room),
         (file, data, size, at, room), IO_IN)
TRANSFER(readv, (int file, const struct iovec *parts, int count), (file, parts, count), IO_IN)
TRANSFER(write, (int file, const void *data, size_t size), (file, data, size), IO_OUT)
TRANSFER(pwrite, (int file, const void *data, size_t size, off_t at), (file, data, size, at), IO_OUT)
TRANSFER(pwrite64, (int file, const void *data, size_t size, off64_t at), (file, data, size, at), IO_OUT)
TRANSFER(writev, (int file, const struct iovec *parts, int count), (file, parts, count), IO_OUT)

WRAP(int, fsync, (int file), (file), true, .descriptor = file, .direction = IO_NEITHER)
WRAP(int, fdatasync, (int file), (file), true, .descriptor = file, .direction = IO_NEITHER)
WRAP(int, ftruncate, (int file, off_t size), (file, size), true, .descriptor = file, .direction = IO_NEITHER)
WRAP(int, ftruncate64, (int file, off64_t size), (file, size), true, .descriptor = file,
     .direction = IO_NEITHER)

/* Negative for a stream in memory. `fileno` would set errno. */
static int descriptor_of(const FILE *stream)
{
    return stream ? stream->_fileno : -1;
}

/* False, and the call is counted, when the stream's buffer serves it. */
static bool reaches_file(struct thread_io *io, const FILE *stream, enum io_direction way, size_t bytes)
{
    if (descriptor_of(stream) < 0)
        return false;
    if ((way == IO_IN ? stream->_IO_read_end - stream->_IO_read_ptr
                      : stream->_IO_write_end - stream->_IO_write_ptr) <= (ptrdiff_t)bytes)
        return true;
    io_count(io, descriptor_of(stream), way, bytes);
    return false;
}

#define ITEMS(name, parameters, arguments, way)                                           \
    WRAP(size_t, name, parameters, arguments, reaches_file(io, stream, way, size *count), \
         .descriptor = descriptor_of(stream), .direction = way, .bytes = result * size)
#define STREAM(type, name, parameters, arguments, ...)                                                       \
    WRAP(type, name, parameters, arguments, descriptor_of(stream) >= 0, .descriptor = descriptor_of(stream), \
         __VA_ARGS__)

ITEMS(fread, (void *data, size_t size, size_t count, FILE *stream), (data, size, count, stream), IO_IN)
ITEMS(__fread_chk, (void *data, size_t room, size_t size, size_t count, FILE *stream),
      (data, room, size, count, stream), IO_IN)
ITEMS(fwrite, (const void *data, size_t size, size_t count, FILE *stream), (data, size, count, stream),
      IO_OUT)
STREAM(char *, fgets, (char *text, int room, FILE *stream), (text, room, stream), .direction = IO_IN,
       .bytes = result ? strlen(result) : 0)
STREAM(int, fputs, (const char *text, FILE *stream), (text, stream), .direction = IO_OUT,
       .bytes = result < 0 ? 0 : strlen(text))
STREAM(int, fflush, (FILE * stream), (stream), .direction = IO_NEITHER)
STREAM(int, vfprintf, (FILE * stream, const char *format, va_list list), (stream, format, list),
       MOVED(IO_OUT))
STREAM(int, __vfprintf_chk, (FILE * stream, int flag, const char *format, va_list list),
       (stream, flag, format, list), MOVED(IO_OUT))

#define PRINT(name, parameters, call)                                              \
    EXPORTED int name parameters                                                   \
    {                                                                              \
        struct thread_io *io = own_io(CALLER_FRAME);                               \
        va_list list;                                                              \
        va_start(list, format);                                                    \
        if (!io || descriptor_of(stream) < 0) {                                    \
            const int result = call;                                               \
            va_end(list);                                                          \
            return result;                                                         \
        }                                                                          \
        TIMED_CALL(int, call, .descriptor = descriptor_of(stream), MOVED(IO_OUT)); \
        va_end(list);                                                              \
        return result;                                                             \
    }

PRINT(fprintf, (FILE * stream, const char *format, ...), NEXT(vfprintf)(stream, format, list))
PRINT(__fprintf_chk, (FILE * stream, int flag, const char *format, ...),
      NEXT(__vfprintf_chk)(stream, flag, format, list))

/* A path that made the call fail may be no text at all. */
#define OPENED(file) .descriptor = (file), .name = (file) < 0 ? "" : NULL, .direction = IO_NEITHER

WRAP(FILE *, fopen, (const char *path, const char *mode), (path, mode), true, OPENED(descriptor_of(result)))
WRAP(FILE *, fopen64, (const char *path, const char *mode), (path, mode), true, OPENED(descriptor_of(result)))

#define OPEN(name, parameters, ...)                                                                         \
    FIND_NEXT(name)                                                                                         \
    EXPORTED int name parameters                                                                            \
    {                                                                                                       \
        struct thread_io *io = own_io(CALLER_FRAME);                                                        \
        va_list list;                                                                                       \
        va_start(list, flags);                                                                              \
        const mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(list, mode_t) : 0; \
        va_end(list);                                                                                       \
        if (!io)                                                                                            \
            return NEXT(name)(__VA_ARGS__, mode);                                                           \
        TIMED_CALL(int, NEXT(name)(__VA_ARGS__, mode), OPENED(result));                                     \
        return result;                                                                                      \
    }

OPEN(open, (const char *path, int flags, ...), path, flags)
OPEN(open64, (const char *path, int flags, ...), path, flags)
OPEN(openat, (int folder, const char *path, int flags, ...), folder, path, flags)
OPEN(openat64, (int folder, const char *path, int flags, ...), folder, path, flags)

#define CLOSE(function, type, descriptor_of_handle)                                                         \
    FIND_NEXT(function)                                                                                     \
    EXPORTED int function(type handle)                                                                      \
    {                                                                                                       \
        struct thread_io *io = own_io(CALLER_FRAME);                                                        \
        const int file = io ? descriptor_of_handle : -1;                                                    \
        if (file < 0)                                                                                       \
            return NEXT(function)(handle);                                                                  \
        char name[FILE_NAME_SIZE];                                                                          \
        io_name_closing(io, file, name);                                                                    \
        TIMED_CALL(int, NEXT(function)(handle), .descriptor = file, .name = name, .direction = IO_NEITHER); \
        return result;                                                                                      \
    }

CLOSE(close, int, handle)
CLOSE(fclose, FILE *, descriptor_of(handle))
// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
