#include "analyzer/source/record_file.h"

#include "common/packed_reader.h"

#include <errno.h>

static void end(struct record_file *file, const char *fault)
{
    if (!file->ended)
        file->fault = fault;
    file->ended = true;
    file->cursor.at = file->cursor.end;
}

void record_file_reject(struct record_file *file)
{
    if (file->short_chunk && packed_reader_error(file->reader))
        end(file, packed_reader_is_packed(file->reader) ? "is a damaged zstd file" : "cannot be read");
    else
        end(file, "is cut short or corrupt");
}

static size_t read_chunk(struct record_file *file)
{
    const size_t size = packed_reader_read(file->reader, file->buffer.at, file->chunk_size);
    file->short_chunk = size < file->chunk_size;
    file->cursor = (struct cursor){file->buffer.at, file->buffer.at + size, false};
    const bool marked = cursor_fixed(&file->cursor, 2) == (LITTLE_ENDIAN_MARK << 8 | CHUNK_MARK);
    cursor_fixed(&file->cursor, 8); /* the number of the first event */
    file->last_event = cursor_fixed(&file->cursor, 8);
    if (!marked || file->cursor.failed)
        record_file_reject(file);
    return size;
}

void record_file_open(struct record_file *file, const char *path, size_t chunk_size)
{
    TABLE_RESERVE(&file->buffer, chunk_size + CURSOR_PADDING);
    file->cursor = (struct cursor){file->buffer.at, file->buffer.at, false};
    file->chunk_size = chunk_size;
    file->fault = NULL;
    file->ended = file->short_chunk = false;
    file->last_event = 0;
    file->reader = packed_reader_open(path);
    if (!file->reader)
        end(file, errno == ENOENT ? "is missing" : errno == EACCES ? "may not be read" : "cannot be opened");
    else if (!read_chunk(file) && !packed_reader_error(file->reader))
        file->fault = "is empty";
}

uint8_t record_file_next_chunk(struct record_file *file)
{
    while (!file->ended) {
        const bool exhausted = !cursor_left(&file->cursor);
        const uint8_t type = cursor_byte(&file->cursor);
        if (type > RECORD_END_OF_FILE)
            return type;
        if (type == RECORD_END_OF_CHUNK && !exhausted && !file->short_chunk)
            read_chunk(file);
        else if (type == RECORD_END_OF_FILE && cursor_byte(&file->cursor) == RECORD_END_OF_BUFFER)
            end(file, NULL);
        else
            record_file_reject(file);
    }
    return 0;
}

void record_file_close(struct record_file *file)
{
    packed_reader_close(file->reader);
    file->reader = NULL;
}

void record_file_free(struct record_file *file)
{
    TABLE_FREE(&file->buffer);
}
