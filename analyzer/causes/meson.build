analyzer_sources += files(
  'causes.c',
  'delays.c',
  'excess.c',
  'excess_shares.c',
  'function_choice.c',
  'main_causes.c',
  'period_costs.c',
  'sample_weights.c',
  'sync_points.c',
  'trace_back.c',
  'usage.c',
)
