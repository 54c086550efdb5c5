install_data('tarry.bash', rename: 'tarry', install_dir: get_option('datadir') / 'bash-completion/completions')

includedir = get_option('prefix') / get_option('includedir')
if get_option('libdir') == 'lib' and not fs.is_absolute(get_option('includedir'))
  includedir = '${libdir}/..' / get_option('includedir')
endif
configure_file(input: 'tarry.pc.in', output: 'tarry.pc', install_dir: get_option('libdir') / 'pkgconfig',
  configuration: {'includedir': includedir, 'version': meson.project_version()})

prefix_from_datadir = '.'
foreach level : get_option('datadir').split('/')
  prefix_from_datadir = '..' / prefix_from_datadir
endforeach
configure_file(input: 'modulefile.in', output: meson.project_version(),
  install_dir: get_option('datadir') / 'modulefiles/tarry',
  configuration: {'version': meson.project_version(), 'prefix_from_datadir': prefix_from_datadir,
    'bindir': get_option('bindir'), 'mandir': get_option('mandir'), 'libdir': get_option('libdir')})

if meson.can_run_host_binaries()
  meson.add_install_script(find_program('python3'), files('man_pages.py'), tarry_exe, get_option('mandir'))
endif
