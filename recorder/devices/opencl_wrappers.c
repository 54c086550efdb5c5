/* Stands in for the OpenCL library's functions. Cheap ones, such as clSetKernelArg, have no wrapper. */
#include "recorder/devices/driver_threads.h"
#include "recorder/devices/interfaces.h"
#include "recorder/devices/opencl_commands.h"
#include "recorder/loader/redirect.h"

struct opencl_functions opencl;

static uint64_t volume(const size_t *region)
{
    return (uint64_t)region[0] * region[1] * region[2];
}

static uint64_t image_bytes(cl_mem image, const size_t *region)
{
    size_t element = 0;
    opencl.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof element, &element, NULL);
    return element * volume(region);
}

static struct effect to_device(uint64_t bytes, bool blocks)
{
    return (struct effect){.kind = COPIES_TO_DEVICE, .bytes = bytes, .blocks = blocks};
}

static struct effect to_host(uint64_t bytes, bool blocks)
{
    return (struct effect){.kind = COPIES_TO_HOST, .bytes = bytes, .blocks = blocks};
}

static struct effect running(cl_kernel kernel)
{
    return (struct effect){.kind = RUNS_KERNEL, .kernel = kernel};
}

static struct effect no_work(enum effect_kind kind)
{
    return (struct effect){.kind = kind};
}

/* The bytes that an unmap will carry back, by the mapped address. Guarded by the lock of the devices. */
static struct id_map mapped_low, mapped_high;

static struct effect mapping(const void *address, cl_map_flags flags, uint64_t bytes, bool blocks)
{
    const uint64_t written = flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION) ? bytes : 0;
    devices_lock();
    recording_had_memory(id_map_put(&mapped_low, (uintptr_t)address, (uint32_t)written) &&
                         id_map_put(&mapped_high, (uintptr_t)address, (uint32_t)(written >> 32)));
    devices_unlock();
    return to_host(flags & CL_MAP_WRITE_INVALIDATE_REGION ? 0 : bytes, blocks);
}

static struct effect unmapping(const void *address)
{
    devices_lock();
    const uint32_t low = id_map_take(&mapped_low, (uintptr_t)address),
                   high = id_map_take(&mapped_high, (uintptr_t)address);
    devices_unlock();
    return to_device(high == ID_NONE ? 0 : id_pair(high, low), false);
}

/* Each object counts by its size, or each range by its entry of `sizes`. */
static struct effect migration(cl_uint count, const cl_mem *objects, const size_t *sizes,
                               cl_mem_migration_flags flags)
{
    uint64_t bytes = 0;
    for (cl_uint i = 0; i < count && !(flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED); i++) {
        size_t size = sizes ? sizes[i] : 0;
        if (objects)
            opencl.clGetMemObjectInfo(objects[i], CL_MEM_SIZE, sizeof size, &size, NULL);
        bytes += size;
    }
    return flags & CL_MIGRATE_MEM_OBJECT_HOST ? to_host(bytes, false) : to_device(bytes, false);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists
#define LIST(...) __VA_ARGS__
#define BEGIN(name, ...)                                                       \
    static struct device_function function = {#name, OTF2_PARADIGM_OPENCL, 0}; \
    COMMAND(command, __VA_ARGS__);                                             \
    cl_event *const own_event __attribute__((unused)) = command_begin(&command, &function, CALLER_FRAME)
#define END(status, effect)                 \
    if (command_returned(&command, status)) \
    command_end(&command, effect)

#define ENQUEUED cl_uint wait_count, const cl_event *waits, cl_event *event
#define BEGIN_ENQUEUED(name) \
    BEGIN(name, .queue = queue, .wait_count = wait_count, .waits = waits, .wanted = event)

/* The effect is evaluated only after a success, so it may trust the arguments. */
#define ENQUEUE(name, parameters, arguments, effect)                                            \
    static cl_int wrap_##name(cl_command_queue queue, LIST parameters, ENQUEUED)                \
    {                                                                                           \
        BEGIN_ENQUEUED(name);                                                                   \
        const cl_int status = opencl.name(queue, LIST arguments, wait_count, waits, own_event); \
        END(status, effect);                                                                    \
        return status;                                                                          \
    }

#define MAP(name, parameters, arguments, bytes)                                                         \
    static void *wrap_##name(cl_command_queue queue, cl_mem memory, cl_bool blocks, cl_map_flags flags, \
                             LIST parameters, ENQUEUED, cl_int *result)                                 \
    {                                                                                                   \
        BEGIN_ENQUEUED(name);                                                                           \
        cl_int status = CL_SUCCESS;                                                                     \
        void *address = opencl.name(queue, memory, blocks, flags, LIST arguments, wait_count, waits,    \
                                    own_event, &status);                                                \
        END(status, mapping(address, flags, bytes, blocks));                                            \
        if (result)                                                                                     \
            *result = status;                                                                           \
        return address;                                                                                 \
    }

#define ORDER(name, parameters, arguments, kind, ...) \
    static cl_int wrap_##name parameters              \
    {                                                 \
        BEGIN(name, __VA_ARGS__);                     \
        const cl_int status = opencl.name arguments;  \
        END(status, no_work(kind));                   \
        return status;                                \
    }

#define SETS_UP(type, name, parameters, arguments)       \
    static type wrap_##name parameters                   \
    {                                                    \
        struct id_map threads = driver_threads_before(); \
        type result = opencl.name arguments;             \
        driver_threads_after(&threads);                  \
        return result;                                   \
    }
// NOLINTEND(bugprone-macro-parentheses)

typedef const size_t *sizes;
typedef void(CL_CALLBACK *context_callback)(const char *, const void *, size_t, void *);
typedef void(CL_CALLBACK *native_kernel)(void *);
typedef void(CL_CALLBACK *free_callback)(cl_command_queue, cl_uint, void **, void *);

SETS_UP(cl_int, clGetPlatformIDs, (cl_uint room, cl_platform_id *platforms, cl_uint *count),
        (room, platforms, count))
SETS_UP(cl_int, clGetDeviceIDs,
        (cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices, cl_uint *count),
        (platform, type, room, devices, count))
SETS_UP(cl_context, clCreateContext,
        (const cl_context_properties *list, cl_uint count, const cl_device_id *devices,
         context_callback callback, void *data, cl_int *status),
        (list, count, devices, callback, data, status))
SETS_UP(cl_context, clCreateContextFromType,
        (const cl_context_properties *list, cl_device_type type, context_callback callback, void *data,
         cl_int *status),
        (list, type, callback, data, status))

ENQUEUE(clEnqueueNDRangeKernel,
        (cl_kernel kernel, cl_uint dimensions, sizes offset, sizes global, sizes local),
        (kernel, dimensions, offset, global, local), running(kernel))
ENQUEUE(clEnqueueTask, (cl_kernel kernel), (kernel), running(kernel))
ENQUEUE(clEnqueueNativeKernel,
        (native_kernel code, void *data, size_t size, cl_uint count, const cl_mem *objects,
         const void **places),
        (code, data, size, count, objects, places), running(NULL))

ENQUEUE(clEnqueueReadBuffer, (cl_mem buffer, cl_bool blocks, size_t at, size_t size, void *host),
        (buffer, blocks, at, size, host), to_host(size, blocks))
ENQUEUE(clEnqueueWriteBuffer, (cl_mem buffer, cl_bool blocks, size_t at, size_t size, const void *host),
        (buffer, blocks, at, size, host), to_device(size, blocks))
ENQUEUE(clEnqueueCopyBuffer, (cl_mem from, cl_mem to, size_t from_at, size_t to_at, size_t size),
        (from, to, from_at, to_at, size), to_device(size, false))
ENQUEUE(clEnqueueFillBuffer, (cl_mem buffer, const void *pattern, size_t length, size_t at, size_t size),
        (buffer, pattern, length, at, size), to_device(size, false))

#define RECTANGLES \
    sizes at, sizes other_at, sizes region, size_t row, size_t slice, size_t other_row, size_t other_slice
#define THE_RECTANGLES at, other_at, region, row, slice, other_row, other_slice
ENQUEUE(clEnqueueReadBufferRect, (cl_mem buffer, cl_bool blocks, RECTANGLES, void *host),
        (buffer, blocks, THE_RECTANGLES, host), to_host(volume(region), blocks))
ENQUEUE(clEnqueueWriteBufferRect, (cl_mem buffer, cl_bool blocks, RECTANGLES, const void *host),
        (buffer, blocks, THE_RECTANGLES, host), to_device(volume(region), blocks))
ENQUEUE(clEnqueueCopyBufferRect, (cl_mem from, cl_mem to, RECTANGLES), (from, to, THE_RECTANGLES),
        to_device(volume(region), false))

ENQUEUE(clEnqueueReadImage,
        (cl_mem image, cl_bool blocks, sizes at, sizes region, size_t row, size_t slice, void *host),
        (image, blocks, at, region, row, slice, host), to_host(image_bytes(image, region), blocks))
ENQUEUE(clEnqueueWriteImage,
        (cl_mem image, cl_bool blocks, sizes at, sizes region, size_t row, size_t slice, const void *host),
        (image, blocks, at, region, row, slice, host), to_device(image_bytes(image, region), blocks))
ENQUEUE(clEnqueueCopyImage, (cl_mem from, cl_mem to, sizes from_at, sizes to_at, sizes region),
        (from, to, from_at, to_at, region), to_device(image_bytes(from, region), false))
ENQUEUE(clEnqueueFillImage, (cl_mem image, const void *color, sizes at, sizes region),
        (image, color, at, region), to_device(image_bytes(image, region), false))
ENQUEUE(clEnqueueCopyImageToBuffer, (cl_mem from, cl_mem to, sizes from_at, sizes region, size_t to_at),
        (from, to, from_at, region, to_at), to_device(image_bytes(from, region), false))
ENQUEUE(clEnqueueCopyBufferToImage, (cl_mem from, cl_mem to, size_t from_at, sizes to_at, sizes region),
        (from, to, from_at, to_at, region), to_device(image_bytes(to, region), false))

MAP(clEnqueueMapBuffer, (size_t at, size_t size), (at, size), size)
MAP(clEnqueueMapImage, (sizes at, sizes region, size_t *row, size_t *slice), (at, region, row, slice),
    image_bytes(memory, region))
ENQUEUE(clEnqueueUnmapMemObject, (cl_mem memory, void *address), (memory, address), unmapping(address))
ENQUEUE(clEnqueueMigrateMemObjects, (cl_uint count, const cl_mem *objects, cl_mem_migration_flags flags),
        (count, objects, flags), migration(count, objects, NULL, flags))

/* An address of shared memory does not tell where it lies. */
ENQUEUE(clEnqueueSVMMemcpy, (cl_bool blocks, void *to, const void *from, size_t size),
        (blocks, to, from, size), to_device(size, blocks))
ENQUEUE(clEnqueueSVMMemFill, (void *address, const void *pattern, size_t length, size_t size),
        (address, pattern, length, size), to_device(size, false))
ENQUEUE(clEnqueueSVMMap, (cl_bool blocks, cl_map_flags flags, void *address, size_t size),
        (blocks, flags, address, size), mapping(address, flags, size, blocks))
ENQUEUE(clEnqueueSVMUnmap, (void *address), (address), unmapping(address))
ENQUEUE(clEnqueueSVMMigrateMem,
        (cl_uint count, const void **addresses, sizes lengths, cl_mem_migration_flags flags),
        (count, addresses, lengths, flags), migration(count, NULL, lengths, flags))
ENQUEUE(clEnqueueSVMFree, (cl_uint count, void **addresses, free_callback callback, void *data),
        (count, addresses, callback, data), no_work(MARKS))

/* These need an event only if the program wants one. */
#define IF_WANTED (event ? own_event : NULL)
ORDER(clEnqueueMarkerWithWaitList, (cl_command_queue queue, ENQUEUED), (queue, wait_count, waits, IF_WANTED),
      MARKS, .queue = queue, .wait_count = wait_count, .waits = waits, .wanted = event)
ORDER(clEnqueueBarrierWithWaitList, (cl_command_queue queue, ENQUEUED), (queue, wait_count, waits, IF_WANTED),
      BARS, .queue = queue, .wait_count = wait_count, .waits = waits, .wanted = event)
ORDER(clEnqueueMarker, (cl_command_queue queue, cl_event *event), (queue, IF_WANTED), MARKS, .queue = queue,
      .wanted = event)
ORDER(clEnqueueBarrier, (cl_command_queue queue), (queue), BARS, .queue = queue)
ORDER(clEnqueueWaitForEvents, (cl_command_queue queue, cl_uint count, const cl_event *waits),
      (queue, count, waits), BARS, .queue = queue, .wait_count = count, .waits = waits)
ORDER(clWaitForEvents, (cl_uint count, const cl_event *waits), (count, waits), ONLY_WAITS,
      .wait_count = count, .waits = waits)

static cl_int wrap_clFinish(cl_command_queue queue)
{
    BEGIN(clFinish, .queue = queue);
    command_await_queue(&command);
    const cl_int status = opencl.clFinish(queue);
    END(status, no_work(ONLY_WAITS));
    return status;
}

static cl_event wrap_clCreateUserEvent(cl_context context, cl_int *status)
{
    cl_event event = opencl.clCreateUserEvent(context, status);
    forget_event(event);
    return event;
}

// NOLINTBEGIN(performance-no-int-to-ptr, bugprone-macro-parentheses): the loader gives addresses as numbers
#define LOOK_UP(name) opencl.name = (__typeof__(name) *)file_symbol(library, #name);
#define REQUIRE(name) &&opencl.name
/* The conditional has the compiler check the signature. */
#define REDIRECT(name) {#name, (any_function)(true ? wrap_##name : (__typeof__(name) *)NULL)},

bool opencl_attach(const struct loaded_file *library)
{
    const struct redirected_function functions[] = {OPENCL_WRAPPED(REDIRECT){0}};
    OPENCL_HELPERS(LOOK_UP)
    OPENCL_WRAPPED(LOOK_UP)
    if (!(opencl.clGetEventProfilingInfo && opencl.clGetCommandQueueInfo OPENCL_HELPERS(REQUIRE)))
        return false;
    /* It must outlast a dlclose, since its events are kept. */
    if (!dlopen(library->path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        dlerror();
    devices_guard_fork();
    return redirect_functions(library, functions) != REDIRECTED_NOTHING;
}
// NOLINTEND(performance-no-int-to-ptr, bugprone-macro-parentheses)
