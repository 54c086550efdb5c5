otf2_sources = files(
  'convert.c',
  'event_writer.c',
  'global_definitions.c',
  'guard.c',
  'locations.c',
  'recovery.c',
  'replace.c',
  'totals_notes.c',
)
