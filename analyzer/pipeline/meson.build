analyzer_sources += files(
  'analysis.c',
  'chain_list.c',
  'code_names.c',
  'gains.c',
  'origins.c',
  'replayed.c',
  'typical_waits.c',
  'whatif.c',
)
