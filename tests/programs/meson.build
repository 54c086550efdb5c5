# NAME: what NAME.c needs besides MPI. Tests compile other languages and special flags with harness.compiled().
test_programs = {
  'ring': [],
}

foreach name, needs : test_programs
  executable(name, name + '.c', include_directories: root_include, dependencies: [mpi_dep, needs],
    override_options: ['debug=true'])
endforeach

# Call-path capture without MPI around it.
shared_library('stack_probe', 'stacks/probe.c', callpath_sources,
  dependencies: [common_dep, dependency('threads'), dependency('dl')])
