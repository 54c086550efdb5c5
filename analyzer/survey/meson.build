analyzer_sources += files(
  'bursts.c',
  'first_stretches.c',
  'sample_placing.c',
  'stretching.c',
  'weights.c',
)
