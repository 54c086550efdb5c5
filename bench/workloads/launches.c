/* Launches a tiny OpenCL kernel COUNT times, with a clFinish after every BATCH. A user event holds each batch
 * back until it is whole, so that the driver's threads do not race the launches. Prints the time and the CPU
 * time for each launch, from the first to the end of MPI_Finalize. */
#define CL_TARGET_OPENCL_VERSION 120

#include <CL/cl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void launch(cl_context context, cl_command_queue queue, cl_kernel kernel, long count)
{
    cl_event gate = clCreateUserEvent(context, NULL);
    for (long i = 0; i < count; i++)
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, !i, i ? NULL : &gate, NULL);
    clSetUserEventStatus(gate, CL_COMPLETE);
    clFinish(queue);
    clReleaseEvent(gate);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const long count = argc > 2 ? atol(argv[1]) : 1000, batch = argc > 2 ? atol(argv[2]) : 100;
    const char *source = "kernel void raise(global int *x) { *x += 1; }";
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) {
        puts("devices 0");
        return MPI_Finalize();
    }
    cl_int sum = 0;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof sum, &sum, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "raise", NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    launch(context, queue, kernel, 1);

    const double start = nanoseconds(CLOCK_MONOTONIC), cpu_start = nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    for (long done = 0; done < count; done += batch)
        launch(context, queue, kernel, batch < count - done ? batch : count - done);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof sum, &sum, 0, NULL, NULL);
    MPI_Finalize();
    printf("devices 1\nns_per_launch %.1f\ncpu_ns_per_launch %.1f\n",
           (nanoseconds(CLOCK_MONOTONIC) - start) / (double)count,
           (nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_start) / (double)count);
    return sum != count + 1;
}
