analyzer_sources += files(
  'job.c',
  'launcher.c',
  'lost_preload.c',
  'process.c',
)
