analyzer_sources += files(
  'crowded_targets.c',
  'flaws.c',
  'places.c',
  'windows.c',
)
