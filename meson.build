project('tarry', 'c',
  version: '0.1.0',
  license: 'BSD-3-Clause',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized', 'libdir=lib'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-DTARRY_VERSION="@0@"'.format(meson.project_version()), language: 'c')
add_project_arguments(cc.get_supported_arguments(
  '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2', '-Wundef', '-Wvla',
  '-Wpointer-arith', '-Wwrite-strings'), language: 'c')
if get_option('fuzzers')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
  add_project_link_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

# Headers are included by their path from here, such as "common/id_map.h".
root_include = include_directories('.')

subdir('mpi')

otf2_dep = dependency('otf2', version: '>=3.0', include_type: 'system')
zstd_dep = dependency('libzstd')
jansson_dep = dependency('jansson')
math_dep = cc.find_library('m', required: false)
# Before glibc 2.34, these are libraries of their own.
system_deps = [dependency('threads'), cc.find_library('dl', required: false), cc.find_library('rt', required: false)]

subdir('common')
subdir('patterns')
subdir('recorder')
subdir('analyzer')
# Only programs for the tests and benchmarks link it.
opencl_dep = has_opencl ? dependency('OpenCL', required: false) : dependency('', required: false)
subdir('tests')
subdir('bench')
subdir('docs/examples')

summary({'MPI libraries': mpi_libraries.keys(), 'OpenMP': has_ompt, 'OpenCL': has_opencl,
  'CUDA': has_cupti, 'PAPI': has_papi, 'PMIx': has_pmix, 'tests': check_dep.found()})
