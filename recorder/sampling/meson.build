sampling_sources = files(
  'core_speed.c',
  'file_io.c',
  'file_wrappers.c',
  'perf_ring.c',
  'placement.c',
  'sample_log.c',
  'sampler.c',
  'stacks.c',
  'switch_log.c',
  'task_counters.c',
  'teams.c',
)
