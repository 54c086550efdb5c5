moments_source = files('moments.c')
stretch_log_source = files('stretch_log.c')
survey_sources = moments_source + stretch_log_source + files(
  'sample_store.c',
  'slots.c',
  'survey.c',
)
