analyzer_sources += files(
  'findings.c',
  'groups.c',
  'rules.c',
)
