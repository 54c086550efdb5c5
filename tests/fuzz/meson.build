# NAME: what fuzz_NAME.c needs besides common/. docs/testing.md says how to run them.
fuzz_targets = {
  'archive': [analyzer_dep],
  'filter': [declare_dependency(sources: filter_source)],
  'journal': [journal_dep],
  'packed_reader': [],
  'quantity': [],
  'stack_table': [],
}

# Without libFuzzer a target still builds, as a program that replays the files named on its command line.
fuzz_driver = get_option('fuzzers') ? [] : files('replay.c')
foreach name, needs : fuzz_targets
  executable('fuzz_' + name, 'fuzz_@0@.c'.format(name), fuzz_driver, dependencies: [common_dep, needs],
    link_args: get_option('fuzzers') ? ['-fsanitize=fuzzer'] : [])
endforeach
