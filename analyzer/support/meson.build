analyzer_sources += files(
  'courier.c',
  'ledger.c',
  'progress.c',
  'spill.c',
  'table.c',
  'team.c',
)
