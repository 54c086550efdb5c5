/* libdw finds the entries, but tells only the rows within one, so its two addresses are decoded here. */
#include "common/symbols/unwind_entries.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdbool.h>

enum { FORMAT_BITS = 0x0f, SIZE_BITS = 0x07 };

struct frame_section {
    const unsigned char *identity; /* of the ELF file */
    Elf_Data *data;
    uint64_t address;
};

/* 0 for a variable size, which compilers do not use for addresses. */
static size_t encoded_size(const struct frame_section *section, uint8_t encoding)
{
    switch (encoding & SIZE_BITS) {
    case DW_EH_PE_absptr:
        return section->identity[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    case DW_EH_PE_udata2:
        return 2;
    case DW_EH_PE_udata4:
        return 4;
    case DW_EH_PE_udata8:
        return 8;
    default:
        return 0;
    }
}

static uint64_t read_number(const struct frame_section *section, const uint8_t *bytes, size_t size,
                            bool is_signed)
{
    const bool big_endian = section->identity[EI_DATA] == ELFDATA2MSB;
    uint64_t number = is_signed && bytes[big_endian ? 0 : size - 1] >> 7 ? UINT64_MAX : 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[big_endian ? i : size - 1 - i];
    return number;
}

/* How the entries that share this common part give their addresses; DW_EH_PE_omit if that is unknown. */
static uint8_t address_encoding(const struct frame_section *section, Dwarf_Off common_part)
{
    Dwarf_CFI_Entry entry;
    Dwarf_Off next;
    if (dwarf_next_cfi(section->identity, section->data, true, common_part, &next, &entry) != 0 ||
        !dwarf_cfi_cie_p(&entry))
        return DW_EH_PE_omit;
    const Dwarf_CIE *cie = &entry.cie;
    size_t at = 0;
    for (const char *letter = cie->augmentation; *letter; letter++) {
        if (*letter != 'R' && *letter != 'P' && *letter != 'L')
            continue;
        if (at >= cie->augmentation_data_size)
            return DW_EH_PE_omit;
        const uint8_t encoding = cie->augmentation_data[at++];
        if (*letter == 'R')
            return encoding;
        if (*letter == 'P' && !encoded_size(section, encoding))
            return DW_EH_PE_omit;
        at += *letter == 'P' ? encoded_size(section, encoding) : 0;
    }
    return DW_EH_PE_absptr;
}

static bool read_range(const struct frame_section *section, const Dwarf_FDE *entry, uint64_t *low,
                       uint64_t *length)
{
    const uint8_t encoding = address_encoding(section, entry->CIE_pointer);
    const unsigned base = encoding & ~(unsigned)FORMAT_BITS;
    const size_t size = encoded_size(section, encoding);
    if (!size || (base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel) ||
        entry->end - entry->start < (ptrdiff_t)(2 * size))
        return false;
    *low = read_number(section, entry->start, size, encoding & DW_EH_PE_signed);
    if (base == DW_EH_PE_pcrel)
        *low += section->address + (uint64_t)(entry->start - (const uint8_t *)section->data->d_buf);
    *length = read_number(section, entry->start + size, size, false);
    return *low && *length;
}

void unwind_entries_each(Elf *elf, Elf_Scn *eh_frame,
                         void (*take)(void *context, uint64_t low, uint64_t high), void *context)
{
    GElf_Shdr header;
    struct frame_section section = {(const unsigned char *)elf_getident(elf, NULL),
                                    elf_rawdata(eh_frame, NULL), 0};
    /* A separate debug file lists the section, without its bytes. */
    if (!section.identity || !section.data || !section.data->d_buf || !gelf_getshdr(eh_frame, &header))
        return;
    section.address = header.sh_addr;
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next = 0;; at = next) {
        const int status = dwarf_next_cfi(section.identity, section.data, true, at, &next, &entry);
        uint64_t low, length;
        if (status > 0 || next <= at)
            return;
        if (status == 0 && !dwarf_cfi_cie_p(&entry) && read_range(&section, &entry.fde, &low, &length))
            take(context, low, low + length);
    }
}
