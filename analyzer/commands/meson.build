analyzer_sources += files(
  'analyze.c',
  'commands.c',
  'help.c',
  'pack.c',
  'report.c',
  'run.c',
)
