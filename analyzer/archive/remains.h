/* Reads what a killed or running job has recorded, by way of a scratch archive. */
#pragma once

#include "common/parallel/processes.h"

#include <limits.h>

/* The folder that TRACE means: itself, or the one that has its anchor or journal under that name. */
void recording_folder(const char *trace, char folder[PATH_MAX]);

/* Collective. Whether TRACE is a journal without an archive; `folder` is then the one that holds it. */
bool remains_find(const char *trace, char folder[PATH_MAX]);
/* Collective. Converts the remains into a scratch archive under `preferred`, or else in a temporary folder,
 * and names its anchor. The archive is removed when the root exits or is interrupted. If the real
 * archive has appeared meanwhile, that is named. A failure goes to fail_later. */
bool remains_open(const char *folder, const char *preferred, char anchor[PATH_MAX]);
