callpath_sources = files(
  'callpath.c',
  'errand.c',
  'frame_rule.c',
  'modules.c',
  'nodes.c',
  'python.c',
  'python_traceback.c',
  'stack_cache.c',
)
