device_sources = files('call.c', 'device_clock.c', 'driver_threads.c', 'module.c', 'streams.c')

# Only the headers: the program loads the libraries itself.
has_opencl = cc.has_header_symbol('CL/cl.h', 'CL_QUEUE_PROPERTIES_ARRAY', args: '-DCL_TARGET_OPENCL_VERSION=300',
  required: get_option('opencl'))
if has_opencl
  device_sources += files('opencl_collect.c', 'opencl_commands.c', 'opencl_order.c', 'opencl_queues.c', 'opencl_wrappers.c')
endif

cuda_home = get_option('cudadir')
cupti_args = ['-idirafter' + cuda_home / 'include', '-idirafter' + cuda_home / 'extras/CUPTI/include']
has_cupti = cc.has_header_symbol('cupti.h', 'CUpti_ActivityKernel9', args: cupti_args, required: get_option('cuda'))
cupti_dep = declare_dependency(compile_args: has_cupti ? cupti_args + ['-DCUDA_HOME="@0@"'.format(cuda_home)] : [])
if has_cupti
  device_sources += files('cuda_activity.c', 'cuda_calls.c', 'cuda_start.c')
endif

devices_dep = declare_dependency(dependencies: cupti_dep,
  compile_args: ['-DHAS_OPENCL=@0@'.format(has_opencl.to_int()), '-DHAS_CUPTI=@0@'.format(has_cupti.to_int())])
