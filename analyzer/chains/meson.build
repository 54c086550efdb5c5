analyzer_sources += files(
  'hops.c',
  'last_meeting.c',
  'pieces.c',
  'wait_causes.c',
)
