analyzer_sources += files(
  'evaluation.c',
  'graph.c',
  'slots.c',
  'sweep.c',
)
