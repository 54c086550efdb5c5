analyzer_sources += files(
  'causes.c',
  'delays.c',
  'ideal_replay.c',
  'profile.c',
  'sweep.c',
  'trace_back.c',
  'usage.c',
)
