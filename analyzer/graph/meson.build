analyzer_sources += files(
  'graph.c',
  'sweep.c',
)
