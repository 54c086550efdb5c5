loader_sources = files('attach.c', 'choice.c', 'loaded_file.c', 'pmix_store.c', 'redirect.c')

interface_digest = custom_target('interface_digest', output: 'interface_digest.h', depfile: 'interface_digest.d',
  command: [find_program('interface_digest.py'), '@OUTPUT@', '@DEPFILE@', meson.project_source_root() / 'recorder',
    meson.project_source_root() / 'common'])

# Only the header: the MPI library loads PMIx itself.
pmix = dependency('pmix', required: false, include_type: 'system')
has_pmix = pmix.found()
pmix_dep = declare_dependency(compile_args: '-DHAS_PMIX=@0@'.format(has_pmix.to_int()),
  dependencies: pmix.partial_dependency(compile_args: true, includes: true))
