analyzer_sources += files(
  'analyze.c',
  'commands.c',
  'diff.c',
  'doctor.c',
  'guidelines.c',
  'help.c',
  'pack.c',
  'recover.c',
  'report.c',
  'run.c',
  'scaling.c',
  'views.c',
)
