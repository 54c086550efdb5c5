/* Functions of the MPI library that may communicate, and of which only the time is recorded. */
#include "recorder/define.h"
#include "recorder/mpi/hooks.h"

#include <stdio.h>

/* In a pause too, since the call may take a message or a place that later ones are matched by. */
void warn_of_unfollowed(struct mpi_function *function)
{
    if (atomic_exchange(&function->is_warned_of, true))
        return;
    char text[256];
    snprintf(text, sizeof text,
             UNFOLLOWED_WARNING ": the program calls %s, which Tarry does not follow; waiting in it, or for "
                                "what it starts, is not counted",
             function->name);
    define_property(PROPERTY_WARNING, text);
}
