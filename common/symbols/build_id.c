#include "common/symbols/build_id.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void build_id_format(const unsigned char *bytes, size_t count, build_id_text text)
{
    text[0] = '\0';
    for (size_t i = 0; i < count && i < MAX_BUILD_ID; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
}

void build_id_of(Elf *elf, build_id_text text)
{
    const void *bytes = NULL;
    const ssize_t count = dwelf_elf_gnu_build_id(elf, &bytes);
    build_id_format(bytes, count > 0 ? (size_t)count : 0, text);
}

static bool has_build_id(Elf *elf, const char *wanted)
{
    build_id_text found;
    build_id_of(elf, found);
    return strcmp(found, wanted) == 0;
}

Elf *open_elf_with_build_id(const char *path, const char *build_id)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    if (elf &&
        (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD) != 0 || !has_build_id(elf, build_id))) {
        elf_end(elf);
        elf = NULL;
    }
    close(descriptor);
    return elf;
}
