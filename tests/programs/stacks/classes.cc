#include "tests/programs/stacks/probe.h"

#include <string>
#include <thread>

namespace mesh
{
template <typename T> struct Grid {
    __attribute__((noinline)) std::string exchange(int)
    {
        MPI_Show();
        throw 7;
    }
};
} // namespace mesh

__attribute__((noinline)) static void worker()
{
    MPI_Show();
    __asm__ volatile("");
}

int main(int argc, char **)
{
    std::thread(worker).join();
    try {
        mesh::Grid<double>().exchange(argc);
    } catch (int thrown) {
        return thrown - 7;
    }
    return 1;
}
