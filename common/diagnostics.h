/* Messages for the user, from both the recorder and the analyzer. */
#pragma once

/* Writes "tarry: MESSAGE\n" to standard error in one write, so that ranks do not interleave. Keeps errno. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
