unit_dep = declare_dependency(dependencies: [check_dep, common_dep],
  link_whole: static_library('unit', 'unit.c', dependencies: [check_dep, common_dep]))
# For the suites that build a trace and analyze it.
outcome_dep = declare_dependency(dependencies: [analyzer_dep, builder_dep],
  link_with: static_library('outcome', 'outcome.c', dependencies: [analyzer_dep, builder_dep, check_dep]))

sample_report_dep = declare_dependency(
  compile_args: '-DSAMPLE_REPORT="@0@"'.format(meson.current_source_dir() / '../data/sample_report.json'))

# NAME: what test_NAME.c needs besides Check and common/.
unit_suites = {
  'byte_counts': [mpi_dep, declare_dependency(sources: byte_count_source), otf2_dep],
  'containers': [declare_dependency(sources: stretch_log_source), otf2_dep],
  'filter': [declare_dependency(sources: filter_source)],
  'columns': [journal_dep],
  'event_writer': [journal_dep],
  'journal': [journal_dep],
  'packing': [],
  'job_line': [analyzer_dep],
  'statistics': [analyzer_dep],
  'savings': [analyzer_dep],
  'phrases': [analyzer_dep],
  'quantity': [],
  'renderers': [analyzer_dep, sample_report_dep],
  'active_target': [outcome_dep],
  'against_reference': [outcome_dep, declare_dependency(sources: 'reference.c')],
  'causes': [outcome_dep],
  'chains': [outcome_dep],
  'clocks': [outcome_dep],
  'collectives': [outcome_dep],
  'course': [outcome_dep],
  'damaged_traces': [outcome_dep],
  'devices': [outcome_dep],
  'foreign_traces': [outcome_dep],
  'hangs': [outcome_dep],
  'messages': [outcome_dep],
  'mpi_4': [outcome_dep],
  'mpi_functions': [outcome_dep],
  'openmp': [outcome_dep],
  'partial_runs': [outcome_dep],
  'passive_target': [outcome_dep],
  'polling': [outcome_dep],
  'predictions': [outcome_dep],
  'prediction_bounds': [outcome_dep],
  'progress': [outcome_dep],
  'random_runs': [outcome_dep],
  'sample_places': [outcome_dep],
  'spins': [outcome_dep],
  'survey': [outcome_dep, declare_dependency(sources: moments_source)],
  'symbols': [],
  'tables': [analyzer_dep],
  'windows': [outcome_dep],
}

unit_programs = []
foreach name, needs : unit_suites
  program = executable('test_' + name, 'test_@0@.c'.format(name), dependencies: [unit_dep, needs])
  test(name, program, suite: 'unit', timeout: 300)
  unit_programs += program
endforeach
alias_target('unit-tests', unit_programs)
