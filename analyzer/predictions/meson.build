analyzer_sources += files(
  'balance.c',
  'changes.c',
  'effects.c',
  'handover.c',
  'latency_tolerance.c',
  'network.c',
  'predictions.c',
  'simulation.c',
  'steps.c',
  'visits.c',
)
