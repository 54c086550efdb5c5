analyzer_sources += files(
  'flows.c',
  'perfetto.c',
  'slices.c',
)
