#include "common/journal/liveness.h"

#include "common/id_map.h"
#include "common/journal/block_reader.h"
#include "common/journal/host_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

/* A launcher may end before the ranks that it killed are gone. */
enum { TRIES = 20, NAP_NANOSECONDS = 100000000 };

static bool is_running(int descriptor, const struct rank_state *state)
{
    return process_state(state->process) == PROCESS_RUNNING ||
           (flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK);
}

bool liveness_check(const char *journal_folder, uint32_t rank, struct liveness *liveness,
                    struct failure *failure)
{
    char path[PATH_MAX];
    stream_path(path, journal_folder, host_of_rank(journal_folder, rank), (struct stream){rank, ID_NONE});
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    liveness->lies_elsewhere |= descriptor < 0;
    if (descriptor < 0)
        return true;
    struct rank_state state = {0};
    int tries = 0;
    for (; journal_read_state(path, (struct stream){rank, ID_NONE}, &state, sizeof state) && tries < TRIES &&
           is_running(descriptor, &state);
         tries++)
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    close(descriptor);
    const bool is_uncertain = !state.finalized && process_state(state.process) != PROCESS_ENDED;
    liveness->is_uncertain |= is_uncertain;
    liveness->lies_elsewhere |= is_uncertain && state.is_snapshot;
    liveness->fingerprint = hash_mix(liveness->fingerprint + id_pair(state.beat, state.finalized) + 1);
    return tries < TRIES ||
           failed(failure, "rank %u is still running; `tarry analyze` can read a running job", rank);
}

void liveness_await_beats(const struct liveness *liveness)
{
    if (liveness->is_uncertain)
        sleep(1);
}
