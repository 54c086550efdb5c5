analyzer_sources += files(
  'checks.c',
  'exchange.c',
  'guidelines.c',
  'measure.c',
  'operations.c',
  'savings.c',
  'statistics.c',
  'verdicts.c',
  'view.c',
  'view_plots.c',
)
