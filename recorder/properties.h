#pragma once

/* Records where this rank runs: its host, CPUs, executable and batch job. */
void define_properties(void);
