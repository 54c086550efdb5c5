filter_source = files('filter.c')
measure_sources = filter_source + files(
  'counters.c',
  'markers.c',
  'papi_events.c',
  'perf_events.c',
  'profile.c',
  'regions.c',
  'totals.c',
)

# Only the header: the library is loaded at run time.
has_papi = cc.check_header('papi.h')
papi_dep = declare_dependency(compile_args: '-DHAS_PAPI=@0@'.format(has_papi.to_int()))
