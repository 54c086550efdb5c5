analyzer_sources += files(
  'predictions.c',
  'ranks.c',
  'sites.c',
)
