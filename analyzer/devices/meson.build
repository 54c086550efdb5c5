analyzer_sources += files('devices.c')
