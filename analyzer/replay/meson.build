analyzer_sources += files(
  'active_epochs.c',
  'channels.c',
  'collectives.c',
  'epochs.c',
  'fence_traffic.c',
  'instances.c',
  'lock_epochs.c',
  'messages.c',
  'replay.c',
  'scans.c',
  'selection.c',
  'tally.c',
)
