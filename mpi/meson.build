# Finds the MPI libraries to build for. Meson's own look-up prefers Open MPI whatever the user names, so each
# compiler wrapper is asked for its flags.
named_wrappers = get_option('mpicc')
if named_wrappers == ''
  named_wrappers = run_command('sh', '-c', 'printf %s "$MPICC"', check: true).stdout()
endif
is_named = named_wrappers != ''
wrapper_names = is_named ? named_wrappers.split(',') : ['mpicc', 'mpicc.openmpi', 'mpicc.mpich', 'mpicc_abi',
  '/usr/lib64/openmpi/bin/mpicc', '/usr/lib64/mpich/bin/mpicc']

# By family and version, which recorder/loader/choice.c tells apart at run time.
mpi_libraries = {}
foreach wrapper_name : wrapper_names
  wrapper = find_program(wrapper_name.strip(), required: false)
  if not wrapper.found()
    assert(not is_named, 'no MPI compiler wrapper "@0@"'.format(wrapper_name))
    continue
  endif
  shown = run_command(wrapper, '-show', check: false)
  compile_args = []
  link_args = []
  libraries = []
  # Meson drops repeated words, so each linker option must be one word.
  foreach word : shown.returncode() != 0 ? [] : shown.stdout().replace('"', '').replace('-Xlinker ', '-Wl,').replace(
      '-Wl,-rpath -Wl,', '-Wl,-rpath,').split()
    if word.startswith('-I')
      compile_args += '-isystem' + word.substring(2)
    elif word.startswith('-D')
      compile_args += word
    elif word.startswith('-L') or word.startswith('-l') or word.startswith('-Wl,') or word == '-pthread'
      link_args += word
      libraries += word.startswith('-l') ? word.substring(2) : []
    endif
  endforeach
  library = declare_dependency(compile_args: compile_args, link_args: link_args)
  if not cc.has_function('MPI_Init', prefix: '#include <mpi.h>', dependencies: library)
    assert(not is_named, ('cannot link MPI with the flags of "@0@ -show"; for a wrapper without -show, set CC to ' +
                          'it as well').format(wrapper.full_path()))
    continue
  endif

  macros = {}
  foreach macro : ['MPI_ABI_VERSION', 'MPI_ABI_SUBVERSION', 'OMPI_MAJOR_VERSION', 'OMPI_MINOR_VERSION',
      'MPICH_NUMVERSION', 'MPI_VERSION', 'MPI_SUBVERSION']
    macros += {macro: cc.get_define(macro, prefix: '#include <mpi.h>', dependencies: library)}
  endforeach
  if 'mpi_abi' in libraries
    family = 'abi'
    version = [macros['MPI_ABI_VERSION'], macros['MPI_ABI_SUBVERSION']]
  elif macros['OMPI_MAJOR_VERSION'] != ''
    family = 'openmpi'
    version = [macros['OMPI_MAJOR_VERSION'], macros['OMPI_MINOR_VERSION']]
  elif macros['MPICH_NUMVERSION'] != ''
    family = 'mpich'
    version = [macros['MPICH_NUMVERSION'].to_int() / 10000000, macros['MPICH_NUMVERSION'].to_int() / 100000 % 100]
    # Its MPI_STATUSES_IGNORE is the address 1, which GCC 12 takes for an array with no room.
    library = declare_dependency(link_args: link_args,
      compile_args: compile_args + (cc.get_id() == 'gcc' ? cc.get_supported_arguments('--param=min-pagesize=0') : []))
  else
    family = 'other_' + libraries.get(0, 'mpi')
    version = [macros['MPI_VERSION'], macros['MPI_SUBVERSION']]
  endif
  name = '@0@-@1@.@2@'.format(family, version[0], version[1])
  if name in mpi_libraries
    continue
  endif

  # For code outside the generated wrappers, which recorder/mpi/library_probe.py sees to.
  features = {}
  feature_args = []
  foreach feature, function : {'SESSIONS': 'MPI_Session_init', 'PARTITIONS': 'MPI_Psend_init',
      'PERSISTENT_COLLECTIVES': 'MPI_Barrier_init', 'MPIX_COLLECTIVES': 'MPIX_Barrier_init',
      'ISENDRECV': 'MPI_Isendrecv'}
    present = cc.has_function(function, dependencies: library,
      prefix: '#include <mpi.h>' + (family == 'openmpi' ? '\n#include <mpi-ext.h>' : ''))
    features += {feature.to_lower(): present.to_string()}
    feature_args += '-DHAS_@0@=@1@'.format(feature, present.to_int())
  endforeach

  # The tests, examples and benchmarks use the first.
  if mpi_libraries.keys().length() == 0
    mpicc = wrapper
    mpi_name = name
    mpi_flavor = family
    mpi_dep = library
    mpi_features = features
    mpi_features_dep = declare_dependency(compile_args: feature_args)
  endif
  mpi_libraries += {name: {'dependency': library, 'compile_args': compile_args, 'link_args': link_args,
    'feature_args': feature_args}}
endforeach
assert(mpi_libraries.keys().length() > 0,
  'no MPI compiler wrapper: install or load an MPI library, or name its wrapper with -Dmpicc=PATH')
