analyzer_sources += files(
  'clocks.c',
  'corridor.c',
  'drift.c',
  'link_ends.c',
  'logical_clock.c',
)
