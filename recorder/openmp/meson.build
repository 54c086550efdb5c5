openmp_sources = files('runtimes.c')

# omp-tools.h lies among clang's own headers, which must not hide those of the compiler in use.
ompt_args = []
clang = find_program('clang', required: false)
if not cc.has_header('omp-tools.h') and clang.found()
  ompt_args += '-idirafter' + run_command(clang, '-print-resource-dir', check: false).stdout().strip() / 'include'
endif
has_ompt = cc.has_header('omp-tools.h', args: ompt_args, required: get_option('openmp'))
if has_ompt
  openmp_sources += files('constructs.c', 'locks.c', 'target.c', 'tasks.c', 'teams.c', 'tool.c')
endif
ompt_dep = declare_dependency(compile_args: ompt_args + ['-DHAS_OMPT=@0@'.format(has_ompt.to_int())])
