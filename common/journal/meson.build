journal_lib = static_library('journal',
  'convert.c',
  'definitions.c',
  'encode_ending.c',
  'encode_notes.c',
  'encoder.c',
  'global_definitions.c',
  'liveness.c',
  'locations.c',
  'otf2_guard.c',
  'rank.c',
  'rank_clock.c',
  'reader.c',
  'remains.c',
  'replace.c',
  '../parallel/processes.c',
  dependencies: [common_dep, mpi_dep, otf2_dep], gnu_symbol_visibility: 'hidden')
journal_dep = declare_dependency(link_with: journal_lib, dependencies: [common_dep, mpi_dep, otf2_dep])

