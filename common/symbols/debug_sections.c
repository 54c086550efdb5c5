#include "common/symbols/debug_sections.h"

#include <gelf.h>
#include <setjmp.h>
#include <stdlib.h>
#include <zstd.h>

enum { COMPRESSED_WITH_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD */

static void expand(Elf *elf, Elf_Scn *section, debug_sections *expanded)
{
    GElf_Shdr header;
    GElf_Chdr compression;
    if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED) ||
        !gelf_getchdr(section, &compression) || compression.ch_type != COMPRESSED_WITH_ZSTD)
        return;
    Elf_Data *data = elf_getdata(section, NULL);
    const size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
    void *bytes = malloc(compression.ch_size);
    if (!bytes ||
        ZSTD_decompress(bytes, compression.ch_size, (const char *)data->d_buf + skipped,
                        data->d_size - skipped) != compression.ch_size ||
        !VECTOR_PUSH(expanded, bytes)) {
        free(bytes);
        return;
    }
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
    data->d_buf = bytes;
    data->d_size = compression.ch_size;
    data->d_type = ELF_T_BYTE;
}

static jmp_buf *way_out;

__attribute__((noreturn)) static void give_up(void)
{
    if (!way_out)
        abort();
    longjmp(*way_out, 1);
}

bool debug_sections_guarded(void (*work)(void *context), void *context)
{
    jmp_buf here;
    way_out = &here;
    if (setjmp(here)) {
        way_out = NULL;
        return false;
    }
    work(context);
    way_out = NULL;
    return true;
}

Dwarf *debug_sections_open(Elf *elf, debug_sections *expanded)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        expand(elf, section, expanded);
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (dwarf && way_out)
        dwarf_new_oom_handler(dwarf, give_up);
    return dwarf;
}

void debug_sections_free(debug_sections *expanded)
{
    for (size_t i = 0; i < expanded->count; i++)
        free(expanded->at[i]);
    free((void *)expanded->at);
    *expanded = (debug_sections){0};
}
