analyzer_sources += files(
  'access_records.c',
  'activities.c',
  'collective_records.c',
  'frames.c',
  'load.c',
  'measure_reader.c',
  'note_records.c',
  'rank_reader.c',
  'thread_reader.c',
  'timeline_builder.c',
  'trace.c',
  'traffic_builder.c',
)
