/* late_loader PLUGIN: links no MPI, and runs the `start` of a plug-in that does, loaded as Python would. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *plugin = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    int (*start)(int, char **) = plugin ? (int (*)(int, char **))dlsym(plugin, "start") : NULL;
    if (!start) {
        fputs("late_loader: cannot load the plug-in\n", stderr);
        return 2;
    }
    return start(argc - 1, argv + 1);
}
