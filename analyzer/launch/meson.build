analyzer_sources += files(
  'job.c',
  'launcher.c',
  'process.c',
)
