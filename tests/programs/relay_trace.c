/* relay_trace FOLDER RANKS NAME: in each of 5 rounds, rank 0 spends 100 ms in the region NAME, and then a
 * message goes along all ranks, which takes 1 ms on each. The hosts have that name too. */
#include "tests/builder/builder.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    const int ranks = atoi(argv[2]);
    TRACE(ranks, .folder = argv[1]);
    for (int rank = 0; rank < ranks; rank++) {
        char host[256];
        snprintf(host, sizeof host, "%s%d", argv[3], rank % 2);
        on_rank(rank);
        set_host(host);
        for (int64_t start = 0, round = 0; round < 5; round++, start += 101 + ranks) {
            const int64_t sent = start + 100 + rank;
            if (rank)
                CALL(Recv, start, sent, .peer = rank - 1, .at = "main:10");
            else
                region(argv[3], start, sent);
            if (rank + 1 < ranks)
                CALL(Send, sent, sent + 1, .peer = rank + 1, .at = "main:12");
            CALL(Barrier, start + 100 + ranks, start + 101 + ranks, .at = "main:14");
        }
    }
    trace_end();
    return 0;
}
