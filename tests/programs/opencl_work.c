/* Gives work to the first OpenCL device, in the scenarios that its arguments name. A delay is a native kernel
 * that sleeps. With WITHOUT_MPI it makes no MPI call. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS

#ifdef WITHOUT_MPI
#include <mpi.h>
#define MPI_Init(...) (void)0
#define MPI_Pcontrol(...) (void)0
#define MPI_Finalize() (void)0
#define MPI_Abort(comm, status) _Exit(status)
#endif

#include <stdlib.h>

#include "tests/programs/scenario.h"

#include <CL/cl.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#define OK(call) REQUIRE((call) == CL_SUCCESS)
#define NO_EVENTS 0, NULL, NULL

enum { DELAY_MS = 100, ITEMS = 256, BYTES = ITEMS * sizeof(int), THREADS = 4 };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_mem buffer;
static double device_clock_rate = 1;

/* PoCL times its events by the raw clock, which nothing else here reads. */
__attribute__((no_sanitize("address", "thread"))) int clock_gettime(clockid_t __clock_id,
                                                                    struct timespec *__tp)
{
    struct timespec *now = __tp;
    const int status = (int)syscall(SYS_clock_gettime, __clock_id, now);
    if (__clock_id == CLOCK_MONOTONIC_RAW) {
        const double seconds = ((double)now->tv_sec + (double)now->tv_nsec * 1e-9) * device_clock_rate + 1e4;
        *now = (struct timespec){(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    }
    return status;
}

static cl_command_queue new_queue(cl_command_queue_properties properties)
{
    cl_command_queue made = clCreateCommandQueue(context, device, properties, NULL);
    REQUIRE(made != NULL);
    return made;
}

static cl_kernel new_kernel(cl_mem memory)
{
    const char *source = "kernel void raise(global int *x) { x[get_global_id(0)] += 1; }";
    if (!program) {
        program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
        OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    }
    cl_kernel kernel = clCreateKernel(program, "raise", NULL);
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &memory));
    return kernel;
}

static void CL_CALLBACK sleep_on_device(void *milliseconds)
{
    if (*(long *)milliseconds)
        sleep_ms(*(long *)milliseconds);
}

static void delay(cl_command_queue on, long milliseconds, cl_uint count, const cl_event *waits,
                  cl_event *event)
{
    OK(clEnqueueNativeKernel(on, sleep_on_device, &milliseconds, sizeof milliseconds, 0, NULL, NULL, count,
                             waits, event));
}

static NOINLINE void kernels(void)
{
    int values[ITEMS] = {41};
    cl_kernel kernel = new_kernel(buffer);
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, values, NO_EVENTS));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, NULL, NO_EVENTS));
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, values, NO_EVENTS));
    delay(queue, DELAY_MS, NO_EVENTS);
    OK(clFinish(queue));
    printf("%d %d\n", values[0], values[ITEMS - 1]);
}

static void copy_buffers(cl_mem other, int *values)
{
    const size_t origin[] = {0, 0, 0}, region[] = {8, 4, 2};
    OK(clEnqueueFillBuffer(queue, buffer, &(int){7}, sizeof(int), 0, BYTES, NO_EVENTS));
    OK(clEnqueueCopyBuffer(queue, buffer, other, 0, 0, 512, NO_EVENTS));
    OK(clEnqueueWriteBufferRect(queue, other, CL_TRUE, origin, origin, region, 0, 0, 0, 0, values,
                                NO_EVENTS));
    OK(clEnqueueCopyBufferRect(queue, buffer, other, origin, origin, region, 0, 0, 0, 0, NO_EVENTS));
    OK(clEnqueueReadBufferRect(queue, other, CL_TRUE, origin, origin, region, 0, 0, 0, 0, values, NO_EVENTS));
    int *mapped =
        clEnqueueMapBuffer(queue, other, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, 128, NO_EVENTS, NULL);
    REQUIRE(mapped[31] == 7 && values[0] == 7);
    OK(clEnqueueUnmapMemObject(queue, other, mapped, NO_EVENTS));
}

static void copy_images(cl_mem other, int *values)
{
    const size_t origin[] = {0, 0, 0}, region[] = {4, 2, 1};
    const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 8};
    cl_mem image =
        clCreateImage(context, 0, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, &shape, NULL, NULL);
    OK(clEnqueueWriteImage(queue, image, CL_FALSE, origin, region, 0, 0, values, NO_EVENTS));
    OK(clEnqueueCopyImageToBuffer(queue, image, other, origin, region, 0, NO_EVENTS));
    OK(clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, values + 100, NO_EVENTS));
    REQUIRE(values[100] == 7);
}

static void copies(void)
{
    int values[ITEMS] = {0}, *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, BYTES, 0);
    cl_mem other = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    copy_buffers(other, values);
    copy_images(other, values);
    OK(clEnqueueSVMMemFill(queue, shared, &(int){9}, sizeof(int), 256, NO_EVENTS));
    OK(clEnqueueSVMMemcpy(queue, CL_TRUE, values, shared, 16, NO_EVENTS));
    REQUIRE(values[3] == 9);
}

/* Work 2 awaits 1 by its list, and 4 awaits 3 through a marker and a barrier. */
static void events(void)
{
    cl_command_queue other = new_queue(0);
    cl_event event, second, marker;
    delay(queue, DELAY_MS / 2, 0, NULL, &event);
    delay(other, 1, 1, &event, &second);
    OK(clWaitForEvents(1, &second));
    delay(queue, DELAY_MS / 2, NO_EVENTS);
    OK(clEnqueueMarker(queue, &marker));
    OK(clEnqueueBarrierWithWaitList(other, 1, &marker, NULL));
    delay(other, 1, NO_EVENTS);
    OK(clFinish(other));
}

static pthread_barrier_t both_run;

static void CL_CALLBACK meet_on_device(void *unused)
{
    (void)unused;
    pthread_barrier_wait(&both_run);
    sleep_ms(DELAY_MS / 2);
}

static void out_of_order(void)
{
    cl_command_queue loose = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    pthread_barrier_init(&both_run, NULL, 2);
    for (int i = 0; i < 2; i++)
        OK(clEnqueueNativeKernel(loose, meet_on_device, &i, sizeof i, 0, NULL, NULL, NO_EVENTS));
    OK(clEnqueueBarrierWithWaitList(loose, NO_EVENTS));
    delay(loose, 1, NO_EVENTS);
    OK(clFinish(loose));
}

static void *launch_many(void *own_queue)
{
    for (int i = 1; i <= 200; i++) {
        cl_event event;
        delay(i % 2 ? queue : own_queue, 0, 0, NULL, &event);
        if (i % 25 == 0)
            OK(clWaitForEvents(1, &event));
        OK(clReleaseEvent(event));
    }
    OK(clFinish(own_queue));
    return NULL;
}

static void threads(void)
{
    pthread_t all[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&all[i], NULL, launch_many, new_queue(0));
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
    OK(clFinish(queue));
}

static void many_queues(void)
{
    for (int i = 0; i < 50; i++) {
        cl_command_queue brief = new_queue(0);
        delay(brief, 0, NO_EVENTS);
        OK(clFinish(brief));
        OK(clReleaseCommandQueue(brief));
    }
}

static void print_queries(cl_command_queue of)
{
    cl_event event;
    cl_ulong time = 0, bits = 0, list[8] = {0};
    size_t size = 1;
    delay(of, 0, 0, NULL, &event);
    OK(clFinish(of));
    OK(clGetCommandQueueInfo(of, CL_QUEUE_PROPERTIES, sizeof bits, &bits, NULL));
    OK(clGetCommandQueueInfo(of, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size));
    OK(clReleaseCommandQueue(of));
    const cl_int status = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL);
    printf("bits %lu, list of %zu: %lu %lu, times %d %d\n", bits, size, list[0], list[1], status, time != 0);
    OK(clReleaseEvent(event));
}

static void queries(void)
{
    const cl_queue_properties lists[][3] = {{0},
                                            {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE},
                                            {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE}};
    print_queries(new_queue(0));
    print_queries(new_queue(CL_QUEUE_PROFILING_ENABLE));
    print_queries(clCreateCommandQueueWithProperties(context, device, NULL, NULL));
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        print_queries(clCreateCommandQueueWithProperties(context, device, lists[i], NULL));
}

static void errors(void)
{
    int values[ITEMS];
    cl_int status = 0;
    cl_event untouched = NULL;
    printf("%d ", clEnqueueReadBuffer(queue, buffer, CL_TRUE, BYTES, BYTES, values, 0, NULL, &untouched));
    printf("%d ", clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, values, 1, NULL, NULL));
    printf("%d ", clEnqueueNativeKernel(queue, NULL, NULL, 0, 0, NULL, NULL, NO_EVENTS));
    printf("%d ", clEnqueueMarker(queue, NULL));
    printf("%d ", clFinish(NULL));
    printf("%d ", clWaitForEvents(1, NULL));
    REQUIRE(!clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, BYTES, 1, NO_EVENTS, &status) &&
            !untouched);
    printf("%d ", status);
    REQUIRE(!clCreateCommandQueue(context, device, 1 << 20, &status));
    printf("%d\n", status);
}

/* The recorder would hang here if it waited for the device. The second command never runs. */
static void held_back(void)
{
    cl_event gate = clCreateUserEvent(context, NULL), never = clCreateUserEvent(context, NULL);
    delay(queue, 0, 1, &gate, NULL);
    for (int i = 0; i < 100; i++)
        delay(queue, 0, NO_EVENTS);
    sleep_ms(3L * DELAY_MS);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    delay(queue, 0, 1, &never, NULL);
}

static void stuck(void)
{
    delay(queue, 1, NO_EVENTS);
    delay(queue, 600L * DELAY_MS, NO_EVENTS);
    OK(clFinish(queue));
}

static void paused(void)
{
    delay(queue, DELAY_MS / 2, NO_EVENTS);
    MPI_Pcontrol(0);
    delay(queue, 1, NO_EVENTS);
    OK(clFinish(queue));
    MPI_Pcontrol(1);
    delay(queue, 1, NO_EVENTS);
    OK(clFinish(queue));
}

static void flood(void)
{
    for (int i = 1; i <= 30000; i++) {
        delay(queue, 0, NO_EVENTS);
        if (i % 500 == 0)
            OK(clFinish(queue));
    }
}

static NOINLINE void rapid_then_calm(void)
{
    for (int i = 0; i < 5000; i++) {
        delay(queue, 0, NO_EVENTS);
        OK(clFinish(queue));
    }
    sleep_ms(3L * DELAY_MS);
}

static void slow_clock(void)
{
    device_clock_rate = 0.96;
    for (int i = 0; i < 6; i++) {
        delay(queue, DELAY_MS, NO_EVENTS);
        OK(clFinish(queue));
    }
}

static void CL_CALLBACK spin_on_device(void *unused)
{
    (void)unused;
    FOR_CPU_MS(3 * DELAY_MS)
    continue;
}

static void busy_device(void)
{
    cl_command_queue both[] = {queue, new_queue(0)};
    for (int i = 0; i < 2; i++)
        OK(clEnqueueNativeKernel(both[i], spin_on_device, &i, sizeof i, 0, NULL, NULL, NO_EVENTS));
    for (int i = 0; i < 2; i++)
        OK(clFinish(both[i]));
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(kernels),         SCENARIO(copies),      SCENARIO(events),      SCENARIO(out_of_order),
        SCENARIO(threads),         SCENARIO(many_queues), SCENARIO(queries),     SCENARIO(errors),
        SCENARIO(held_back),       SCENARIO(stuck),       SCENARIO(paused),      SCENARIO(flood),
        SCENARIO(rapid_then_calm), SCENARIO(slow_clock),  SCENARIO(busy_device), {0}};
    cl_platform_id platform;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = new_queue(0);
    buffer = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    MPI_Init(&argc, &argv);
    for (int i = 1; i < argc; i++)
        run_scenario(scenarios, argv[i]);
    MPI_Finalize();
    return 0;
}
