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

install_headers('../../include/tarry.h', '../../include/tarry.f90')
