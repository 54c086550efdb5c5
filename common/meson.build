common_sources = files(
  'diagnostics.c',
  'failure.c',
  'files.c',
  'id_map.c',
  'mpi_builds.c',
  'packed_reader.c',
  'packing.c',
  'perf_access.c',
  'process_id.c',
  'quantity.c',
  'scratch.c',
  'string_table.c',
  'symbols/address_order.c',
  'symbols/build_id.c',
  'symbols/code_map.c',
  'symbols/debug_sections.c',
  'symbols/demangle.c',
  'symbols/module_file.c',
  'symbols/scope_index.c',
  'symbols/source_frames.c',
  'symbols/stack_table.c',
  'symbols/tail_calls.c',
  'symbols/unwind_entries.c',
  'variables.c',
  'vector.c',
)
common_deps = [math_dep, zstd_dep]
common_deps += [dependency('libdw', version: '>=0.175'), dependency('libelf'),
  cc.find_library('iberty', has_headers: 'libiberty/demangle.h')]

common_lib = static_library('common', common_sources,
  include_directories: root_include, dependencies: common_deps, gnu_symbol_visibility: 'hidden')
common_dep = declare_dependency(link_with: common_lib, include_directories: root_include,
  dependencies: common_deps)

subdir('journal')
subdir('otf2')
journal_deps = [common_dep, otf2_dep, dependency('libxxhash', include_type: 'system').partial_dependency(
  compile_args: true, includes: true)]
journal_lib = static_library('journal', journal_sources, otf2_sources, 'parallel/processes.c',
  dependencies: journal_deps, gnu_symbol_visibility: 'hidden')
mpi_processes_source = files('parallel/mpi_processes.c')
journal_dep = declare_dependency(link_with: journal_lib, dependencies: journal_deps)
