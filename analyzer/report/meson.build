analyzer_sources += files(
  'breakdown.c',
  'call_tree.c',
  'csv.c',
  'csv_tables.c',
  'cube.c',
  'cube_anchor.c',
  'html.c',
  'html_page.c',
  'page_data.c',
  'plot.c',
  'section_causes.c',
  'section_clocks.c',
  'section_files.c',
  'section_functions.c',
  'section_groups.c',
  'section_marks.c',
  'section_mpi.c',
  'section_patterns.c',
  'section_profile.c',
  'section_rank.c',
  'section_stuck.c',
  'section_summary.c',
  'source_lines.c',
  'text.c',
)
analyzer_deps += dependency('libarchive')

subdir('page')
