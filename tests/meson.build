# Tells the integration tests, the benchmarks and the demo which MPI this build belongs to.
configure_file(input: 'integration/build.json.in', output: 'build.json',
  configuration: {'mpicc': mpicc.full_path(), 'flavor': mpi_flavor, 'mpi': mpi_name, 'version': meson.project_version(),
    'openmp': has_ompt.to_string()} + mpi_features)

# The benchmarks write their traces with it too.
subdir('builder')

check_dep = dependency('check', version: '>=0.13', required: get_option('tests'))
if not check_dep.found()
  subdir_done()
endif

subdir('unit')
subdir('programs')
subdir('fuzz')
