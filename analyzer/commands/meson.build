analyzer_sources += files(
  'analyze.c',
  'commands.c',
  'diff.c',
  'doctor.c',
  'export.c',
  'guidelines.c',
  'help.c',
  'jobs.c',
  'pack.c',
  'recover.c',
  'report.c',
  'run.c',
  'scaling.c',
  'trace_input.c',
  'views.c',
  'whatif.c',
)
analyzer_mpi_sources += files('guidelines_run.c')
