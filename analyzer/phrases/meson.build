analyzer_sources += files(
  'chains.c',
  'predictions.c',
  'ranks.c',
  'sites.c',
)
