/* What starts a request, be it the call that makes it or a later one. */
#pragma once

#include "recorder/mpi/skipped.h"

static inline void activate(const struct call *call, struct request *request)
{
    request->id = new_id(call->thread);
    request->active = true;
    request->recorded = call->recorded;
    request->cancel_asked = false;
}

ALWAYS_INLINE void record_message_start(const struct call *call, const struct request *request)
{
    if (request->kind == REQUEST_RECEIVE) {
        if (call->recorded)
            RECORD_EARLY(call, EVENT_IRECV_REQUEST, request->id);
    } else if (takes_place(call, (struct channel){NOTE_SKIPPED_SENDS, request->scope, false, request->peer,
                                                  request->tag})) {
        RECORD_EARLY(call, EVENT_ISEND, request->peer, request->scope, request->tag, request->sent,
                     request->id);
    }
}

/* collectives.c */
void record_collective_start(const struct call *call, const struct request *request);
/* partitions.c. Begins a round of a partitioned request, whose table is locked. */
void start_partitioned(const struct call *call, struct request *request);
