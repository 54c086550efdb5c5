/* A stand-in for a recorded MPI library, so that call paths can be tested without starting a job. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Prints the call path as a line of "function@file:line", separated by " > ". */
void MPI_Show(void);
/* The functions of the call path, separated by spaces. The text lasts until this thread's next call. */
const char *MPI_Functions(void);
uint32_t MPI_Number(void);
/* Has SIGUSR1 note the stack, which MPI_Show_sample prints once there is one. */
void MPI_Sample_on_signal(void);
void MPI_Show_sample(void);

#ifdef __cplusplus
}
#endif
