wrappers_source = custom_target('wrappers', input: 'functions.table', output: 'wrappers.c',
  command: [find_program('generate_wrappers.py'), '@INPUT@', '@OUTPUT@'])

byte_count_source = files('bytes.c')
recorder_mpi_sources = [wrappers_source, byte_count_source] + files(
  'call.c',
  'clock_offsets.c',
  'collectives.c',
  'comms.c',
  'completion.c',
  'datatypes.c',
  'handles.c',
  'io.c',
  'lifecycle.c',
  'messages.c',
  'mpi_thread.c',
  'next.c',
  'other_mpi.c',
  'polls.c',
  'requests.c',
  'skipped.c',
  'windows.c',
)
