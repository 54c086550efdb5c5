analyzer_sources += files(
  'files.c',
  'json_writer.c',
  'mpi_rollup.c',
  'phase.c',
  'queries.c',
  'record.c',
  'result.c',
  'roles.c',
)
