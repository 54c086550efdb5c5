analyzer_mpi_sources += files(
  'checks.c',
  'exchange.c',
  'guidelines.c',
  'measure.c',
  'operations.c',
  'outcome.c',
  'savings.c',
  'statistics.c',
  'verdicts.c',
  'view.c',
  'view_plots.c',
)
