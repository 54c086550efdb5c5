#include "common/packed_layout.h"
#include "common/packed_reader.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The reader must give exactly the bytes that the header promises, or fewer and an error. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const int descriptor = memfd_create("packed", 0);
    if (descriptor < 0 || pwrite(descriptor, data, size, 0) != (ssize_t)size)
        abort();
    struct packed_reader *reader = packed_reader_adopt(descriptor);
    static char buffer[100000];
    uint64_t total = 0;
    for (size_t step; (step = packed_reader_read(reader, buffer, sizeof buffer));)
        total += step;
    const uint64_t promised = size < PACKED_HEADER_SIZE ? 0 : little_endian_get(data + PACKED_SIZE_AT, 8);
    if (total > promised || (total < promised && !packed_reader_error(reader)))
        abort();
    packed_reader_close(reader);
    return 0;
}
