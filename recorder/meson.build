subdir('callpath')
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
)

# -fexceptions lets a wrapper end its call when an error handler throws through it. The library is never
# unloaded, since its thread and its callbacks outlive any dlclose. A vector load of fields that were just stored
# one by one stalls the processor.
libtarry = shared_library('tarry', recorder_sources, recorder_mpi_sources, callpath_sources, measure_sources,
  openmp_sources, sampling_sources, survey_sources,
  c_args: ['-fexceptions', '-fno-plt', '-fno-tree-slp-vectorize'],
  dependencies: [journal_dep, mpi_dep, mpi_features_dep, ompt_dep, papi_dep, pmix_dep, dependency('threads'), cc.find_library('dl', required: false)],
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map', '-Wl,-z,nodelete'],
  link_depends: 'exports.map',
  gnu_symbol_visibility: 'hidden',
  install: true)

install_headers('include/tarry.h', 'include/tarry.f90')
