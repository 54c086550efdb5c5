analyzer_sources += files(
  'cause_list.c',
  'measure_lists.c',
  'clock_facts.c',
  'pattern_list.c',
  'profile_list.c',
  'result.c',
  'run_facts.c',
  'values.c',
  'warnings.c',
  'worst_instances.c',
)
