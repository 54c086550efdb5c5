/* Time steps on an OpenCL device, with one flaw: device_steps FLAW [fixed] [sleep]. With `sleep`, the kernels
 * of uneven_kernel only sleep, which a busy machine does not slow. */
#define CL_TARGET_OPENCL_VERSION 120

#include <CL/cl.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NO_EVENTS 0, NULL, NULL
#define STEP static __attribute__((noinline)) void

enum { STEPS = 20, ROUNDS = 4000, CELLS = 1024, FIELD_BYTES = 128 << 20, SLEEP_US_PER_CELL = 10 };

static const char *source = "#define RELAX(name) kernel void name(global uint *x, int rounds) {\\\n"
                            "    uint v = x[get_global_id(0)];\\\n"
                            "    for (int i = 0; i < rounds; i++) v = v * v + 12345;\\\n"
                            "    x[get_global_id(0)] = v; }\n"
                            "RELAX(forces) RELAX(stencil)";

static cl_command_queue queue;
static cl_kernel forces_kernel, stencil_kernel;
static cl_mem field;
static bool is_fixed, sleeps;
static int rank;

static void check(cl_int status)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "device_steps: OpenCL error %d\n", status);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static void CL_CALLBACK forces(void *cells)
{
    usleep((useconds_t)(*(size_t *)cells * SLEEP_US_PER_CELL));
}

static void CL_CALLBACK stencil(void *cells)
{
    usleep((useconds_t)(*(size_t *)cells * SLEEP_US_PER_CELL + 1));
}

/* A macro, so that each launch has a line of its own. */
#define LAUNCH(name, cells, rounds)                                                                          \
    do {                                                                                                     \
        size_t count = (cells);                                                                              \
        check(clSetKernelArg(name##_kernel, 1, sizeof(int), &(int){rounds}));                                \
        check(sleeps                                                                                         \
                  ? clEnqueueNativeKernel(queue, name, &count, sizeof count, 0, NULL, NULL, NO_EVENTS)       \
                  : clEnqueueNDRangeKernel(queue, name##_kernel, 1, NULL, &count, &(size_t){1}, NO_EVENTS)); \
    } while (0)

/* The forces take longest, and are even. */
STEP uneven_kernel(void)
{
    LAUNCH(forces, (size_t)4 * CELLS, ROUNDS);
    LAUNCH(stencil, (size_t)(is_fixed ? 2 : rank == 1 ? 4 : 0) * CELLS + CELLS / 8, ROUNDS);
    check(clFinish(queue));
}

STEP blocking_copy(void)
{
    static char copy[FIELD_BYTES];
    LAUNCH(stencil, (size_t)4 * CELLS, ROUNDS);
    check(
        clEnqueueReadBuffer(queue, field, CL_TRUE, 0, is_fixed ? sizeof(int) : FIELD_BYTES, copy, NO_EVENTS));
}

STEP work_on_host(void)
{
    volatile unsigned value = 1;
    for (int i = 0; i < 2 * CELLS * ROUNDS; i++)
        value = value * value + 12345;
}

STEP device_starved_by_host(void)
{
    LAUNCH(stencil, (size_t)8 * CELLS, ROUNDS);
    check(is_fixed ? clFlush(queue) : clFinish(queue));
    work_on_host();
    check(clFinish(queue));
}

STEP tiny_kernels(void)
{
    enum { PIECES = 4 * CELLS };
    for (int i = 0; i < (is_fixed ? 1 : PIECES); i++)
        LAUNCH(stencil, is_fixed ? PIECES : 1, 1);
    check(clFinish(queue));
    work_on_host();
}

static void set_up(void)
{
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    field = clCreateBuffer(context, 0, FIELD_BYTES, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    forces_kernel = clCreateKernel(program, "forces", NULL);
    stencil_kernel = clCreateKernel(program, "stencil", NULL);
    check(clSetKernelArg(forces_kernel, 0, sizeof(cl_mem), &field));
    check(clSetKernelArg(stencil_kernel, 0, sizeof(cl_mem), &field));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*step)(void);
    } flaws[] = {{"uneven_kernel", uneven_kernel},
                 {"blocking_copy", blocking_copy},
                 {"device_starved_by_host", device_starved_by_host},
                 {"tiny_kernels", tiny_kernels}};
    void (*step)(void) = NULL;
    for (int word = 1; word < argc; word++) {
        for (size_t i = 0; i < sizeof flaws / sizeof *flaws; i++)
            step = strcmp(argv[word], flaws[i].name) == 0 ? flaws[i].step : step;
        is_fixed |= strcmp(argv[word], "fixed") == 0;
        sleeps |= strcmp(argv[word], "sleep") == 0;
    }
    if (!step) {
        fputs("usage: device_steps FLAW [fixed] [sleep]\n", stderr);
        return 2;
    }
    /* Setting up, and compiling the kernels in a first step, are no part of the run. */
    set_up();
    step();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const double start = MPI_Wtime();
    for (int i = 0; i < STEPS; i++) {
        step();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("seconds %.6f\n", MPI_Wtime() - start);
    MPI_Finalize();
    return 0;
}
