/* Names a process, so that another on its host can tell whether it still runs. File locks cannot: some file
 * systems lack them, and others keep them to one node. */
#pragma once

#include <stdint.h>

/* All zeros is an unknown process. */
struct process_id {
    uint64_t system; /* equal where process numbers and start times mean the same */
    uint64_t started, number;
};

enum process_state { PROCESS_UNKNOWN, PROCESS_RUNNING, PROCESS_ENDED };

struct process_id process_id_own(void);
enum process_state process_state(struct process_id process);
/* Equal in the processes of one host that read the same monotonic clock. */
uint64_t host_identity(void);
