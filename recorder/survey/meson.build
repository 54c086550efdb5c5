moments_source = files('moments.c')
survey_sources = moments_source + files(
  'sample_store.c',
  'slots.c',
  'survey.c',
)
