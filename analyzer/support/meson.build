analyzer_sources += files(
  'courier.c',
  'interrupt.c',
  'ledger.c',
  'progress.c',
  'spill.c',
  'table.c',
  'team.c',
)
