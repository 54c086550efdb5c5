analyzer_sources += files(
  'profile.c',
)
