analyzer_sources += files(
  'check_program.c',
  'check_setup.c',
  'executable.c',
)
analyzer_deps += [dependency('libelf'), dependency('libdw')]
