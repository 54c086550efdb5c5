builder_lib = static_library('builder', 'archive.c', 'calls.c', 'definitions.c', 'devices.c', 'drifting_run.c',
  'marks.c', 'openmp.c', 'random_run.c', dependencies: [common_dep, math_dep, otf2_dep], build_by_default: false)
builder_dep = declare_dependency(link_with: builder_lib, dependencies: [common_dep, otf2_dep])
