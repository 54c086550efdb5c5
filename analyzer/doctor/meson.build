analyzer_sources += files(
  'check_program.c',
  'check_setup.c',
  'executable.c',
  'no_recording.c',
)
analyzer_deps += [dependency('libelf'), dependency('libdw')]
