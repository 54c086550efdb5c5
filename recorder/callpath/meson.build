callpath_sources = files(
  'callpath.c',
  'frame_rule.c',
  'hazards.c',
  'helper_thread.c',
  'modules.c',
  'nodes.c',
  'python.c',
  'python_peek.c',
  'python_traceback.c',
  'snapshot.c',
  'stack_cache.c',
  '../base/lock.c',
)
