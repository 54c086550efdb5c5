analyzer_sources += files(
  'diff.c',
  'diff_text.c',
  'function_match.c',
  'scaling.c',
  'scaling_text.c',
  'site_match.c',
)
