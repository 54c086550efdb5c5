/* Leaves nothing behind when a signal ends the process. */
#pragma once

/* From now on, an interrupt first removes the process's scratch folder and its temporary file. */
void clean_up_on_interrupt(void);
/* Names that file, or none. The text must last until the next call. */
void interrupt_set_temporary(const char *path);
