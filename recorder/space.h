/* Keeps a rank within its share of TARRY_MAX_SIZE. Room for records is paid for before it is handed out, with
 * all that it can come to take on disk, so the bound holds for any number of threads. */
#pragma once

#include "recorder/journal_file.h"

/* Of a survey's budget, one share is for the definitions, one for their sealed form, and the rest for the
 * file of its thread. */
enum { SURVEY_SHARES = 6 };

void space_start(uint64_t share);
/* The largest buffer that a thread gets. */
size_t space_buffer_size(void);

/* As journal_file_create; `thread` is ID_NONE for the rank's file. A file that does not fit ends the
 * recording, and gives errno EDQUOT; a `needed` one is made all the same. */
void *space_create_file(struct journal_file *file, const char *path, uint32_t thread, size_t state_size,
                        size_t buffer_size, bool needed);
/* Grows or spills the buffer. If neither can be done, the recording ends and the file is closed. Keeps errno.
 */
void space_make_room(struct journal_file *file, size_t largest_buffer);
/* Only grows it. False, and the recording ends, if that cannot be done. */
bool space_grow(struct journal_file *file, size_t buffer_size);
/* Whether half of the share is used up. */
bool space_is_short(void);
