analyzer_sources += files(
  'analyze.c',
  'commands.c',
  'help.c',
  'report.c',
  'run.c',
)
