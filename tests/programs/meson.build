# A function that ends in a tail call has left the stack by the time that MPI runs.
whole_frames = declare_dependency(compile_args: cc.get_supported_arguments('-fno-optimize-sibling-calls'))

# NAME: what NAME.c needs besides MPI. Tests compile other languages and special flags with harness.compiled().
test_programs = {
  'drift': [whole_frames],
  'endings': [whole_frames],
  'collective_sizes': [whole_frames],
  'emulations': [analyzer_dep],
  'every_call': [mpi_features_dep],
  'hazards': [whole_frames, dependency('threads'), dependency('dl'), cc.find_library('rt', required: false)],
  'late_reasons': [whole_frames, dependency('threads')],
  'numbered_messages': [whole_frames],
  'odd_lives': [whole_frames, dependency('threads')],
  'pauses': [],
  'polling_loops': [whole_frames],
  'analyze_many': [analyzer_dep],
  'planted_one_sided': [whole_frames],
  'planted_waits': [whole_frames],
  'random_traces': [builder_dep],
  'phases': [dependency('threads'), dependency('dl')],
  'rare_collective': [],
  'relay_trace': [builder_dep],
  'ring': [],
  'skewed_traces': [builder_dep],
  'serial_section': [],
  'strippable': [],
  'without_perf': [],
}

if 'true' in [mpi_features['persistent_collectives'], mpi_features['mpix_collectives']]
  test_programs += {'planted_persistent': [whole_frames]}
endif
foreach feature, name : {'partitions': 'planted_partitions', 'sessions': 'sessions'}
  if mpi_features[feature] == 'true'
    test_programs += {name: [whole_frames, dependency('threads')]}
  endif
endforeach

foreach name, needs : test_programs
  executable(name, name + '.c', include_directories: root_include, dependencies: [mpi_dep, needs],
    override_options: ['debug=true'])
endforeach

# Call-path capture without MPI around it.
shared_library('stack_probe', 'stacks/probe.c', callpath_sources,
  dependencies: [common_dep, dependency('threads'), dependency('dl')])

shared_library('slow_collectives', 'slow_collectives.c', include_directories: root_include,
  dependencies: mpi_dep)

executable('instrumented_hazards', 'hazards.c', c_args: '-finstrument-functions', include_directories: root_include,
  dependencies: [mpi_dep, test_programs['hazards']], override_options: ['debug=true'])
shared_library('stand_ins', 'stand_ins.c', include_directories: root_include, dependencies: [mpi_dep, dependency('dl')],
  override_options: ['b_sanitize=none'])

device_programs = []
if opencl_dep.found()
  device_programs += executable('opencl_work', 'opencl_work.c', include_directories: root_include, export_dynamic: true,
    dependencies: [mpi_dep, opencl_dep, whole_frames, dependency('threads')], override_options: ['debug=true'])
endif
if has_ompt
  device_programs += executable('stand_in_offload', 'stand_in_offload.c', include_directories: root_include,
    dependencies: [mpi_dep, ompt_dep, whole_frames, dependency('threads'), dependency('dl')], override_options: ['debug=true'])
endif
if has_cupti
  device_programs += executable('stand_in_cupti', 'stand_in_cupti.c', include_directories: root_include, export_dynamic: true,
    dependencies: [mpi_dep, cupti_dep, whole_frames, dependency('threads'), dependency('dl')], override_options: ['debug=true'])
endif
alias_target('device-programs', libtarry, device_programs)
