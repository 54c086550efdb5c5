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

# Meson's own MPI look-up prefers Open MPI whatever the user names, so ask the wrapper for its flags.
mpicc_name = get_option('mpicc')
if mpicc_name == ''
  mpicc_name = run_command('sh', '-c', 'printf %s "${MPICC:-mpicc}"', check: true).stdout()
endif
mpicc = find_program(mpicc_name, required: false)
if not mpicc.found()
  error('no MPI compiler wrapper "@0@": install or load an MPI library, or name its wrapper with -Dmpicc=PATH'
        .format(mpicc_name))
endif
mpi_command = run_command(mpicc, '-show', check: false)
mpi_compile_args = []
mpi_link_args = []
if mpi_command.returncode() == 0
  # Meson drops repeated words, so each linker option must be one word.
  foreach word : mpi_command.stdout().replace('"', '').replace('-Xlinker ', '-Wl,').replace(
      '-Wl,-rpath -Wl,', '-Wl,-rpath,').split()
    if word.startswith('-I')
      mpi_compile_args += '-isystem' + word.substring(2)
    elif word.startswith('-D')
      mpi_compile_args += word
    elif word.startswith('-L') or word.startswith('-l') or word.startswith('-Wl,') or word == '-pthread'
      mpi_link_args += word
    endif
  endforeach
endif
mpi_dep = declare_dependency(compile_args: mpi_compile_args, link_args: mpi_link_args)
if not cc.has_function('MPI_Init', prefix: '#include <mpi.h>', dependencies: mpi_dep)
  error('cannot link MPI with the flags of "@0@ -show"; for a wrapper without -show, set CC to it as well'
        .format(mpicc.full_path()))
endif
mpi_flavor = 'other'
foreach macro, flavor : {'OPEN_MPI': 'openmpi', 'MPICH': 'mpich'}
  if cc.get_define(macro, prefix: '#include <mpi.h>', dependencies: mpi_dep) != ''
    mpi_flavor = flavor
  endif
endforeach
if mpi_flavor == 'mpich'
  # Its MPI_STATUSES_IGNORE is the address 1, which GCC 12 takes for an array with no room.
  mpi_dep = declare_dependency(dependencies: mpi_dep,
    compile_args: cc.get_id() == 'gcc' ? cc.get_supported_arguments('--param=min-pagesize=0') : [])
endif

# For code outside the generated wrappers, which recorder/mpi/library_probe.py sees to.
mpi_features = {}
mpi_feature_args = []
foreach feature, function : {'SESSIONS': 'MPI_Session_init', 'PARTITIONS': 'MPI_Psend_init',
    'PERSISTENT_COLLECTIVES': 'MPI_Barrier_init', 'MPIX_COLLECTIVES': 'MPIX_Barrier_init', 'ISENDRECV': 'MPI_Isendrecv'}
  present = cc.has_function(function, dependencies: mpi_dep,
    prefix: '#include <mpi.h>' + (mpi_flavor == 'openmpi' ? '\n#include <mpi-ext.h>' : ''))
  mpi_features += {feature.to_lower(): present.to_string()}
  mpi_feature_args += '-DHAS_@0@=@1@'.format(feature, present.to_int())
endforeach
mpi_features_dep = declare_dependency(compile_args: mpi_feature_args)

otf2_dep = dependency('otf2', version: '>=3.0', include_type: 'system')
zstd_dep = dependency('libzstd')
jansson_dep = dependency('jansson')
math_dep = cc.find_library('m', required: false)

subdir('common')
subdir('patterns')
subdir('recorder')
subdir('analyzer')
subdir('tests')
subdir('bench')
subdir('docs/examples')

summary({'MPI wrapper': mpicc.full_path(), 'MPI library': mpi_flavor, 'OpenMP': has_ompt,
  'PAPI': has_papi, 'PMIx': has_pmix,   'tests': check_dep.found()})
