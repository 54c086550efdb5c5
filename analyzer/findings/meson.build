analyzer_sources += files(
  'cost_groups.c',
  'findings.c',
  'groups.c',
  'placement.c',
  'reasons.c',
  'rules.c',
  'slowness.c',
)
