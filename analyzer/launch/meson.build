analyzer_sources += files(
  'forwarding.c',
  'job.c',
  'launcher.c',
  'lost_preload.c',
  'process.c',
  'words.c',
)
