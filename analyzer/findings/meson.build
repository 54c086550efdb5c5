analyzer_sources += files(
  'cost_groups.c',
  'findings.c',
  'flaws.c',
  'groups.c',
  'one_sided.c',
  'placement.c',
  'reasons.c',
  'remedies.c',
  'rules.c',
  'slowness.c',
)
