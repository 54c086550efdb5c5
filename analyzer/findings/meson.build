analyzer_sources += files(
  'cost_groups.c',
  'findings.c',
  'groups.c',
  'placement.c',
  'reasons.c',
  'remedies.c',
  'rules.c',
  'slowness.c',
)
