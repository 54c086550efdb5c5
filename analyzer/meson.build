# Each folder adds its files to analyzer_sources, and any further library to analyzer_deps.
analyzer_sources = []
# These are compiled for each MPI library.
analyzer_mpi_sources = files('with_mpi.c') + mpi_processes_source
analyzer_deps = [common_dep, jansson_dep, journal_dep, math_dep, otf2_dep, patterns_dep, system_deps, zstd_dep]

subdir('support')
subdir('source')
subdir('load')
subdir('graph')
subdir('replay')
subdir('survey')
subdir('windows')
subdir('profile')
subdir('causes')
subdir('devices')
subdir('predictions')
subdir('clocks')
subdir('hang')
subdir('chains')
subdir('result')
subdir('model')
subdir('phrases')
subdir('findings')
subdir('report')
subdir('export')
subdir('pipeline')
subdir('view')
subdir('compare')
subdir('jobs')
subdir('guidelines')
subdir('launch')
subdir('doctor')
subdir('cli')
subdir('commands')

# Relative, so that an installation still finds its recorder after it was moved.
fs = import('fs')
libdir_from_bindir = get_option('libdir')
if not fs.is_absolute(libdir_from_bindir)
  foreach level : get_option('bindir').split('/')
    libdir_from_bindir = '..' / libdir_from_bindir
  endforeach
endif

analyzer_lib = static_library('analyzer', analyzer_sources, dependencies: analyzer_deps,
  c_args: '-DTARRY_LIBDIR_FROM_BINDIR="@0@"'.format(libdir_from_bindir))
main_lib = static_library('main', 'main.c', dependencies: analyzer_deps)
tarry_exe = executable('tarry', 'without_mpi.c', link_whole: main_lib, link_with: analyzer_lib,
  dependencies: analyzer_deps, install: true)

foreach name, mpi : mpi_libraries
  with_mpi = declare_dependency(dependencies: [analyzer_deps, mpi['dependency']], link_with: [analyzer_lib,
    static_library('analyzer-' + name, analyzer_mpi_sources, dependencies: [analyzer_deps, mpi['dependency']])])
  executable('tarry-' + name, link_whole: main_lib, dependencies: with_mpi, install: true)
  if name == mpi_name
    analyzer_dep = with_mpi
  endif
endforeach

subdir('share')
