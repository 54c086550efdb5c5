/* Writes events, whose ids are OTF2's, to a location. Errors of libotf2 do not return here: see guard.h. */
#pragma once

#include "common/events.h"

#include <otf2/otf2.h>

struct event_writer {
    OTF2_EvtWriter *location;
    OTF2_AttributeList *attributes; /* empty between events */
};

/* `writer` is a struct event_writer. Not for EVENT_TOTALS: see totals_notes.h. */
void write_event(void *writer, const struct event *event);
