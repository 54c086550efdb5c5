analyzer_sources += files(
  'files.c',
  'json_writer.c',
  'phase.c',
  'queries.c',
  'result.c',
)
