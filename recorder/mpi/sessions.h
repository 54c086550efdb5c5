/* Sessions, in a program that has not called MPI_Init.
 *
 * MPI_Session_init is local, and a rank may never call it, so the recorder cannot wait for the others there.
 * It starts when the program makes its first communicator of all ranks. Nor need a rank's last open session
 * be its last, so the recorder keeps one of its own, and ends when the process exits. */
#pragma once

#include <mpi.h>

#if HAS_SESSIONS
/* Calls `next`, and starts the recording if its time has come. */
int create_from_group(MPI_Group group, const char *tag, MPI_Info info, MPI_Errhandler handler, MPI_Comm *made,
                      __typeof__(MPI_Comm_create_from_group) *next);
/* After MPI_Init, from which on the recorder needs no session. */
void sessions_hand_over(void);
/* When MPI_Finalize ends the recording. */
void sessions_warn_if_open(void);
void sessions_end_at_quick_exit(void);
#else
#define create_from_group(group, tag, info, handler, made, next) next(group, tag, info, handler, made)
#define sessions_hand_over() ((void)0)
#define sessions_warn_if_open() ((void)0)
#define sessions_end_at_quick_exit NULL
#endif
