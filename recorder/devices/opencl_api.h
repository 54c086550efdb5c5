/* The OpenCL library's own functions. One that it lacks is NULL, and then has no wrapper either. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

// clang-format off
#define OPENCL_HELPERS(X) \
    X(clGetEventInfo) X(clGetImageInfo) X(clGetKernelInfo) X(clGetMemObjectInfo) X(clReleaseEvent) X(clRetainEvent)

#define OPENCL_WRAPPED(X) \
    X(clGetPlatformIDs) X(clGetDeviceIDs) X(clCreateContext) X(clCreateContextFromType) \
    X(clCreateCommandQueue) X(clCreateCommandQueueWithProperties) X(clRetainCommandQueue) X(clReleaseCommandQueue) \
    X(clGetCommandQueueInfo) X(clSetCommandQueueProperty) X(clGetEventProfilingInfo) X(clCreateUserEvent) \
    X(clFinish) X(clWaitForEvents) X(clEnqueueNDRangeKernel) X(clEnqueueTask) X(clEnqueueNativeKernel) \
    X(clEnqueueReadBuffer) X(clEnqueueWriteBuffer) X(clEnqueueCopyBuffer) X(clEnqueueFillBuffer) \
    X(clEnqueueReadBufferRect) X(clEnqueueWriteBufferRect) X(clEnqueueCopyBufferRect) \
    X(clEnqueueReadImage) X(clEnqueueWriteImage) X(clEnqueueCopyImage) X(clEnqueueFillImage) \
    X(clEnqueueCopyImageToBuffer) X(clEnqueueCopyBufferToImage) \
    X(clEnqueueMapBuffer) X(clEnqueueMapImage) X(clEnqueueUnmapMemObject) X(clEnqueueMigrateMemObjects) \
    X(clEnqueueSVMMemcpy) X(clEnqueueSVMMemFill) X(clEnqueueSVMMap) X(clEnqueueSVMUnmap) X(clEnqueueSVMMigrateMem) \
    X(clEnqueueSVMFree) X(clEnqueueMarkerWithWaitList) X(clEnqueueBarrierWithWaitList) \
    X(clEnqueueMarker) X(clEnqueueBarrier) X(clEnqueueWaitForEvents)
// clang-format on

#define OPENCL_MEMBER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
struct opencl_functions {
    OPENCL_HELPERS(OPENCL_MEMBER)
    OPENCL_WRAPPED(OPENCL_MEMBER)
};

extern struct opencl_functions opencl;
