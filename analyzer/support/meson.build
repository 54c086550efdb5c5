analyzer_sources += files(
  'courier.c',
  'spill.c',
  'table.c',
  'team.c',
)
