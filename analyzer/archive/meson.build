analyzer_sources += files(
  'anchor.c',
  'call_role.c',
  'definition_records.c',
  'definitions.c',
  'event_reader.c',
  'local_definitions.c',
  'membership.c',
  'metrics.c',
  'record_file.c',
)
analyzer_sources += files('remains.c')
