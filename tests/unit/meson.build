unit_dep = declare_dependency(dependencies: [check_dep, common_dep],
  link_whole: static_library('unit', 'unit.c', dependencies: [check_dep, common_dep]))

# NAME: what test_NAME.c needs besides Check and common/.
unit_suites = {
  'containers': [],
  'packing': [],
  'quantity': [],
  'symbols': [],
}

unit_programs = []
foreach name, needs : unit_suites
  program = executable('test_' + name, 'test_@0@.c'.format(name), dependencies: [unit_dep, needs])
  test(name, program, suite: 'unit', timeout: 300)
  unit_programs += program
endforeach
alias_target('unit-tests', unit_programs)
