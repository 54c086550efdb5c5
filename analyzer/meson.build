# Each folder adds its files to analyzer_sources, and any further library to analyzer_deps.
analyzer_sources = []
analyzer_deps = [common_dep, jansson_dep, journal_dep, math_dep, mpi_dep, otf2_dep, patterns_dep, zstd_dep]

subdir('support')
subdir('source')
subdir('load')
subdir('graph')
subdir('replay')
subdir('survey')
subdir('windows')
subdir('profile')
subdir('causes')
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
analyzer_dep = declare_dependency(link_with: analyzer_lib, dependencies: analyzer_deps)

tarry_exe = executable('tarry', 'main.c', dependencies: analyzer_dep, install: true)

subdir('share')
