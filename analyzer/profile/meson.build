analyzer_sources += files(
  'profile.c',
  'sampled_profile.c',
)
