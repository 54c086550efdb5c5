analyzer_sources += files(
  'bursts.c',
  'sample_placing.c',
  'stretching.c',
  'weights.c',
)
