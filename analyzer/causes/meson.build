analyzer_sources += files(
  'causes.c',
  'delays.c',
  'trace_back.c',
  'usage.c',
)
