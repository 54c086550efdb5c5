# Optimized and with debug information, as users build their own programs. Without tail calls, since a function
# that ends in one has left the stack by the time that MPI runs.
foreach name : ['imbalance', 'particles', 'reaction', 'stencil', 'wavefront']
  executable(name, name + '.c', dependencies: [mpi_dep, cc.find_library('m', required: false)],
    override_options: ['debug=true'],
    c_args: cc.get_supported_arguments('-fno-optimize-sibling-calls'))
endforeach
