analyzer_sources += files(
  'csv.c',
  'jobs.c',
  'late_hosts.c',
  'recording_state.c',
  'reports.c',
  'search.c',
  'summary.c',
  'view.c',
  'workers.c',
)
