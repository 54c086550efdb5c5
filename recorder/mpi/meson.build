generate_wrappers = find_program('generate_wrappers.py')
wrapper_inputs = files('functions.table', 'declarations.h')
library_probe = files('library_probe.py')

byte_count_source = files('bytes.c')
recorder_mpi_sources = byte_count_source + files(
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
  'partitions.c',
  'polls.c',
  'recorder.c',
  'request_table.c',
  'requests.c',
  'sessions.c',
  'skipped.c',
  'starts.c',
  'unfollowed.c',
  'windows.c',
)
