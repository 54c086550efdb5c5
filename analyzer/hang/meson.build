analyzer_sources += files(
  'awaited_collectives.c',
  'awaited_epochs.c',
  'awaited_messages.c',
  'cycles.c',
  'gather.c',
  'hang.c',
)
