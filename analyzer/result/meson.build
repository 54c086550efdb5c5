analyzer_sources += files(
  'cause_list.c',
  'clock_facts.c',
  'measure_lists.c',
  'pattern_list.c',
  'profile_list.c',
  'result.c',
  'run_facts.c',
  'stuck_list.c',
  'thread_list.c',
  'values.c',
  'warnings.c',
  'worst_instances.c',
)
