wrappers_source = custom_target('wrappers', input: ['functions.table', 'declarations.h'], output: 'wrappers.c',
  depfile: 'wrappers.d', depend_files: 'library_probe.py', env: {'PYTHONDONTWRITEBYTECODE': '1'},
  command: [find_program('generate_wrappers.py'), '@INPUT@', '@OUTPUT@', '@DEPFILE@', cc.cmd_array(),
    get_option('c_args'), mpi_compile_args, '--', get_option('c_link_args'), mpi_link_args])

byte_count_source = files('bytes.c')
recorder_mpi_sources = [wrappers_source, byte_count_source] + files(
  'agreement.c',
  'call.c',
  'clock_offsets.c',
  'collectives.c',
  'comms.c',
  'completion.c',
  'datatypes.c',
  'handles.c',
  'hydra_store.c',
  'io.c',
  'job.c',
  'lifecycle.c',
  'messages.c',
  'mpi_thread.c',
  'next.c',
  'other_mpi.c',
  'partitions.c',
  'pmix_store.c',
  'polls.c',
  'redirect.c',
  'request_table.c',
  'requests.c',
  'sessions.c',
  'skipped.c',
  'starts.c',
  'unfollowed.c',
  'windows.c',
)

# Only the header: the MPI library loads PMIx itself.
pmix = dependency('pmix', required: false, include_type: 'system')
has_pmix = pmix.found()
pmix_dep = declare_dependency(compile_args: '-DHAS_PMIX=@0@'.format(has_pmix.to_int()),
  dependencies: pmix.partial_dependency(compile_args: true, includes: true))
