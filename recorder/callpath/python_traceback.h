/* Reads frames without the interpreter lock, through the function behind Python's faulthandler. */
#pragma once

#include "recorder/callpath/python.h"

typedef void traceback_writer(int descriptor, void *thread_state);

void python_read_traceback(struct python_reader *reader, traceback_writer *write_traceback,
                           void *thread_state);
/* Appends the frames in faulthandler's text, which it overwrites. */
void python_parse_traceback(struct python_reader *reader, char *text);
