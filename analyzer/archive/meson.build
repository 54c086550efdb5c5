analyzer_sources += files(
  'anchor.c',
)
