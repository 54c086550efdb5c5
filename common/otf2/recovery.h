/* Turns the journal that a job has left into an archive. */
#pragma once

#include "common/otf2/replace.h"

/* Collective. Collects what the job left on these nodes, and puts an archive in the journal's place. Refuses
 * while the job runs, and, unless `partial`, while ranks may still lie on other nodes. */
enum replacement journal_recover(const char *folder, bool partial, struct failure *failure);
