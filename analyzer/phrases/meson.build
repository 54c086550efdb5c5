analyzer_sources += files(
  'ranks.c',
  'sites.c',
)
