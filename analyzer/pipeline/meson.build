analyzer_sources += files(
  'analysis.c',
)
