analyzer_sources += files(
  'analysis.c',
  'code_names.c',
  'gains.c',
  'replayed.c',
  'whatif.c',
)
