analyzer_sources += files(
  'scenarios.c',
  'simulation.c',
)
