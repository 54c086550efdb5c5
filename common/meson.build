common_sources = files(
  'diagnostics.c',
  'id_map.c',
  'packed_reader.c',
  'packing.c',
  'quantity.c',
  'string_table.c',
  'vector.c',
)
common_deps = [math_dep, zstd_dep]

common_lib = static_library('common', common_sources,
  include_directories: root_include, dependencies: common_deps, gnu_symbol_visibility: 'hidden')
common_dep = declare_dependency(link_with: common_lib, include_directories: root_include,
  dependencies: common_deps)
