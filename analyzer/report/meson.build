analyzer_sources += files(
  'breakdown.c',
  'call_tree.c',
  'csv.c',
  'cube.c',
  'cube_anchor.c',
  'document.c',
  'escape.c',
  'fields.c',
  'files.c',
  'html.c',
  'html_page.c',
  'json_writer.c',
  'memory.c',
  'page_data.c',
  'phrase.c',
  'phrase_ranks.c',
  'plot.c',
  'section_causes.c',
  'section_groups.c',
  'section_patterns.c',
  'section_profile.c',
  'section_summary.c',
  'source_lines.c',
  'text.c',
)
analyzer_deps += dependency('libarchive')

subdir('page')
