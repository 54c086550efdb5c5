analyzer_sources += files(
  'fields.c',
  'files.c',
  'json_writer.c',
  'phase.c',
  'result_check.c',
)
