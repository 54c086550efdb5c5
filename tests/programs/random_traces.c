/* random_traces COUNT: writes the random runs with seeds 0 to COUNT - 1, each into the folder of that number.
 */
#include "tests/builder/random_run.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    for (int seed = 0; argc == 2 && seed < atoi(argv[1]); seed++) {
        char folder[16];
        snprintf(folder, sizeof folder, "%d", seed);
        write_random_run(&(struct random_run){.seed = (uint64_t)seed, .steps = 200}, folder);
    }
    return argc == 2 ? 0 : 2;
}
