analyzer_sources += files(
  'device_time.c',
  'evaluation.c',
  'graph.c',
  'slots.c',
  'sweep.c',
)
