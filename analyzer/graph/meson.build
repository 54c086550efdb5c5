analyzer_sources += files(
  'counterparts.c',
  'device_time.c',
  'evaluation.c',
  'graph.c',
  'slots.c',
  'sweep.c',
)
