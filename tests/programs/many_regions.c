/* Enters 2,000 regions in turn, for long enough that a profile is stored more than once. */
#include "recorder/include/tarry.h"
#include "tests/programs/program.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int round = 0; round < 12; round++) {
        for (int i = 0; i < 2000; i++) {
            char name[16];
            snprintf(name, sizeof name, "block %d", i);
            tarry_region_begin(name);
            tarry_region_end(name);
        }
        sleep_ms(40);
    }
    MPI_Finalize();
    return 0;
}
