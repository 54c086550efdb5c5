analyzer_sources += files(
  'arguments.c',
  'help.c',
  'man.c',
)
