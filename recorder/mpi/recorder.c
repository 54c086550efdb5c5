#include "recorder/loader/interface_digest.h"
#include "recorder/mpi/call.h"
#include "recorder/mpi/entries.h"
#include "recorder/mpi/sessions.h"

EXPORTED const struct mpi_recorder tarry_mpi_recorder = {
    .interface = INTERFACE_DIGEST,
    .wrappers = {lifecycle_wrappers, session_wrappers, generated_wrappers},
    .has_sessions = HAS_SESSIONS,
    .resume = call_note_resume,
    .jump = call_follow_jump,
    .quick_exit = sessions_end_at_quick_exit,
};
