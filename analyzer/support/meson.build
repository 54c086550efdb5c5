analyzer_sources += files(
  'batch_sizes.c',
  'courier.c',
  'interrupt.c',
  'ledger.c',
  'progress.c',
  'spill.c',
  'table.c',
  'team.c',
)
