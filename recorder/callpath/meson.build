callpath_sources = files(
  'callpath.c',
  'errand.c',
  'frame_rule.c',
  'hazards.c',
  'modules.c',
  'nodes.c',
  'python.c',
  'python_traceback.c',
  'sleeping_stack.c',
  'stack_cache.c',
  '../lock.c',
)
