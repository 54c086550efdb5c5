# NAME: what workloads/NAME.c needs.
bench_workloads = {
  'chatter': [mpi_dep],
  'gaps': [mpi_dep],
  'halo_trace': [otf2_dep],
  'put_flush': [mpi_dep],
  'read_floor': [otf2_dep],
  'shape_trace': [builder_dep],
  'start_stop': [mpi_dep],
}

openmp_dep = dependency('openmp', required: false)
if openmp_dep.found()
  bench_workloads += {'regions': [mpi_dep, openmp_dep]}
endif

if opencl_dep.found()
  bench_workloads += {'launches': [mpi_dep, opencl_dep]}
  executable('device_steps', 'workloads/device_steps.c', dependencies: [mpi_dep, opencl_dep],
    override_options: ['debug=true', 'optimization=2'])
endif

foreach name, needs : bench_workloads
  executable(name, 'workloads/@0@.c'.format(name), dependencies: needs)
endforeach

# heat.f90 is compiled by the row that runs it, so that the build needs no Fortran compiler.
planted_faults = static_library('planted', 'workloads/faulty/planted.c', override_options: ['b_sanitize=none'])
executable('particles', 'workloads/faulty/particles.c', link_with: planted_faults,
  dependencies: [mpi_dep, math_dep, dependency('threads')], override_options: ['debug=true', 'optimization=2'])

executable('combustion', 'workloads/combustion.c', dependencies: mpi_dep, override_options: ['debug=true', 'optimization=2'])
executable('one_sided', 'workloads/one_sided.c', dependencies: mpi_dep, override_options: ['debug=true', 'optimization=2'])
executable('long_run', 'workloads/long_run.c', dependencies: mpi_dep, override_options: ['debug=true', 'optimization=2'])
shared_module('slow_link', 'workloads/slow_link.c', override_options: ['b_sanitize=none'])
shared_module('wall_time', 'workloads/wall_time.c', dependencies: mpi_dep, override_options: ['b_sanitize=none'])
shared_module('own_cpu', 'workloads/own_cpu.c', dependencies: mpi_dep, override_options: ['b_sanitize=none'])
