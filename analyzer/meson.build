# Each folder adds its files to analyzer_sources, and any further library to analyzer_deps.
analyzer_sources = []
analyzer_deps = [common_dep, jansson_dep, math_dep, mpi_dep, otf2_dep, patterns_dep, zstd_dep]

subdir('support')
subdir('archive')
