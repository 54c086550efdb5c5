#include "analyzer/doctor/executable.h"

#include "analyzer/launch/process.h"
#include "analyzer/support/allocate.h"
#include "common/symbols/module_file.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void read_symbols(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, struct executable *executable)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
        executable->defines_mpi |= name && symbol.st_shndx != SHN_UNDEF && strcmp(name, "MPI_Init") == 0;
        executable->is_mpi_library |=
            name && symbol.st_shndx != SHN_UNDEF && strcmp(name, "PMPI_Comm_rank") == 0;
        executable->has_sanitizer |= name && strcmp(name, "__asan_init") == 0;
    }
}

static void read_elf(Elf *elf, struct executable *executable)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header))
        return;
    executable->elf = true;
    build_id_of(elf, executable->build_id);
    executable->machine = header.e_machine;
    executable->word_class = header.e_ident[EI_CLASS];
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        executable->dynamic |= segment.p_type == PT_INTERP;
    GElf_Shdr about;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &about);) {
        executable->has_symbols |= about.sh_type == SHT_SYMTAB;
        if (about.sh_type == SHT_SYMTAB || about.sh_type == SHT_DYNSYM)
            read_symbols(elf, section, &about, executable);
    }
}

/* Opens the file as the recorder will. */
bool executable_has_lines(const char *path, const struct executable *executable)
{
    char *absolute = realpath(path, NULL);
    struct module_file *file = absolute ? module_file_open(absolute, executable->build_id) : NULL;
    const bool found = file && module_file_has_lines(file);
    module_file_close(file);
    free(absolute);
    return found;
}

bool executable_read(const char *path, struct executable *executable)
{
    *executable = (struct executable){0};
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    struct stat status;
    executable->changes_user = fstat(file, &status) == 0 && (status.st_mode & (S_ISUID | S_ISGID));
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ, NULL);
    read_elf(elf, executable);
    elf_end(elf);
    close(file);
    return true;
}

/* Reads "\tNAME => PATH (ADDRESS)" or "\tNAME => not found". */
static void add_library(library_list *libraries, char *line)
{
    char *arrow = strstr(line, " => ");
    if (!arrow)
        return;
    *arrow = '\0';
    const char *path = arrow + strlen(" => ");
    const char *address = strrchr(path, '(');
    TABLE_PUSH(libraries, (struct library){format_text("%s", line + strspn(line, " \t")),
                                           address && address > path
                                               ? format_text("%.*s", (int)(address - path - 1), path)
                                               : NULL});
}

bool libraries_list(const char *path, library_list *libraries)
{
    FILE *listing = tmpfile();
    if (!listing)
        return false;
    char words[][16] = {"ldd", "--", "LC_ALL=C", "LD_PRELOAD="};
    const bool listed = run_process((char *[]){words[0], words[1], (char *)path, NULL},
                                    (char *[]){words[2], words[3], NULL}, listing) == 0;
    char *line = NULL;
    size_t capacity = 0;
    for (rewind(listing); getline(&line, &capacity, listing) >= 0;)
        add_library(libraries, line);
    free(line);
    fclose(listing);
    return listed;
}

void libraries_free(library_list *libraries)
{
    TABLE_EACH (library, libraries) {
        free(library->name);
        free(library->path);
    }
    TABLE_FREE(libraries);
}
