subdir('callpath')
subdir('devices')
subdir('loader')
subdir('measure')
subdir('mpi')
subdir('openmp')
subdir('sampling')
subdir('survey')

recorder_sources = files(
  'bus_errors.c',
  'clock.c',
  'define.c',
  'entry.c',
  'folder.c',
  'journal_file.c',
  'jumps.c',
  'local_storage.c',
  'pause.c',
  'process.c',
  'properties.c',
  'recording.c',
  'run_log.c',
  'sanitizers.c',
  'settings.c',
  'space.c',
  'stack_sample.c',
  'tasks.c',
  'thread.c',
  'watchdog.c',
  'without_mpi.c',
)

# -fexceptions lets a wrapper end its call when an error handler throws through it. A vector load of fields that
# were just stored one by one stalls the processor.
recorder_args = ['-fexceptions', '-fno-plt', '-fno-tree-slp-vectorize',
  '-include', meson.current_source_dir() / 'loader/shared.h']

# It is never unloaded, since its thread and its callbacks outlive any dlclose.
libtarry = shared_library('tarry', recorder_sources, callpath_sources, loader_sources, interface_digest,
  device_sources, measure_sources, openmp_sources, sampling_sources, survey_sources,
  c_args: [recorder_args, '-fno-semantic-interposition'],
  dependencies: [journal_dep, devices_dep, ompt_dep, papi_dep, pmix_dep, system_deps],
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map', '-Wl,-z,nodelete'],
  link_depends: 'exports.map',
  install: true)

mpi_recorders = []
foreach name, mpi : mpi_libraries
  wrappers = custom_target('wrappers-' + name, input: wrapper_inputs, output: 'wrappers-@0@.c'.format(name),
    depfile: 'wrappers-@0@.d'.format(name), depend_files: library_probe, env: {'PYTHONDONTWRITEBYTECODE': '1'},
    command: [generate_wrappers, '@INPUT@', '@OUTPUT@', '@DEPFILE@', cc.cmd_array(), get_option('c_args'),
      mpi['compile_args'], '--', get_option('c_link_args'), mpi['link_args']])
  mpi_recorders += shared_module('tarry-' + name, recorder_mpi_sources, wrappers, interface_digest,
    mpi_processes_source,
    c_args: [recorder_args, mpi['feature_args']],
    dependencies: [journal_dep, mpi['dependency'].partial_dependency(compile_args: true), system_deps],
    gnu_symbol_visibility: 'hidden',
    install: true)
endforeach
alias_target('recorders', libtarry, mpi_recorders)

install_headers('include/tarry.h', 'include/tarry.f90')
