# NAME: what workloads/NAME.c needs.
bench_workloads = {
  'chatter': [mpi_dep],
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

foreach name, needs : bench_workloads
  executable(name, 'workloads/@0@.c'.format(name), dependencies: needs)
endforeach
