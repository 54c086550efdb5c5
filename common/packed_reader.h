/* Reads an archive's file from start to end, whether it is plain or packed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Opens `plain_path`, or else its packed twin. NULL, with errno set, when neither can be opened. */
struct packed_reader *packed_reader_open(const char *plain_path);
/* Reads the packed file behind `descriptor`, which it owns even when it fails. */
struct packed_reader *packed_reader_adopt(int descriptor);

/* Gives fewer than `size` bytes only at the end or at an error. Packed bytes are given only after their
 * frame's checksum was verified, so what came before an error is sound. */
size_t packed_reader_read(struct packed_reader *reader, void *buffer, size_t size);
/* Why reading stopped early, without the file's name; NULL if it did not. Lasts until the close. */
const char *packed_reader_error(const struct packed_reader *reader);
bool packed_reader_is_packed(const struct packed_reader *reader);
/* Accepts NULL. */
void packed_reader_close(struct packed_reader *reader);

/* The size of the plain file, also where only its packed twin exists, whose header may be damaged: use it as
 * an estimate. False when neither exists. */
bool packed_plain_size(const char *plain_path, uint64_t *size);
