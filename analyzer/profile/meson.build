analyzer_sources += files(
  'period_times.c',
  'profile.c',
  'sampled_profile.c',
)
