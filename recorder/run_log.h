#pragma once

#include "common/run_log.h"

/* Does nothing outside `tarry run`, or on other ranks than the first. */
void run_log(enum run_log_kind kind, const char *text);
void run_log_step(void);
/* Says why nothing is recorded, to the user and to `tarry run`. */
void say_unrecorded(const char *format, ...) __attribute__((format(printf, 1, 2)));
