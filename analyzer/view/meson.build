analyzer_sources += files(
  'drawing.c',
  'server.c',
  'tiles.c',
  'viewer.c',
)
analyzer_deps += dependency('libmicrohttpd', version: '>=0.9.73')
