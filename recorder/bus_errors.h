/* A write to a mapped file raises SIGBUS when a copy-on-write disk is full, a quota is used up or the file
 * was cut. On the journal's files, that stops the recording. Any other SIGBUS goes where the program wants
 * it, and the program sees only its own handlers. */
#pragma once

/* Before the first file is mapped. */
void bus_errors_catch(void);
/* On each thread that writes to the journal: a fault that finds the signal blocked kills the process. */
void bus_errors_unblock(void);
