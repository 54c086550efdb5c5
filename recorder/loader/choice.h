/* Finds the recorder for an MPI library. Libraries disagree on every handle and constant, unless they are of
 * one family. */
#pragma once

#include "common/failure.h"
#include "recorder/loader/loaded_file.h"
#include "recorder/loader/mpi_recorder.h"

/* Notes where libtarry.so lies, while a relative path still leads there. */
void choice_find_own_folder(void);
/* Loads the newest of the library's family that needs nothing which the library lacks. NULL, with the reason,
 * when there is none. */
const struct mpi_recorder *load_recorder_for(const struct loaded_file *library, struct failure *failure);
