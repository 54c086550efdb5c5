#include "analyzer/source/symbol_files.h"

#include "analyzer/source/debuginfod.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/parallel.h"
#include "common/symbols/build_id.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct symbol_file *entry_of(struct symbol_files *files, const char *build_id)
{
    const uint32_t id = string_table_add(&files->build_ids, build_id);
    require_memory(id != ID_NONE);
    if (id == files->by_build_id.count)
        TABLE_PUSH(&files->by_build_id, (struct symbol_file){0});
    return &files->by_build_id.at[id];
}

static enum symbol_detail detail_of(Elf *elf)
{
    enum symbol_detail detail = DETAIL_STRIPPED;
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return detail;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name || header.sh_type == SHT_NOBITS)
            continue;
        /* What `dwz` shares among files may be strings alone. */
        if (strstr(name, "debug_info") || strstr(name, "debug_str"))
            return DETAIL_LINES;
        if (header.sh_type == SHT_SYMTAB)
            detail = DETAIL_SYMBOLS;
    }
    return detail;
}

static void offer(struct symbol_file *best, const char *path, enum symbol_detail detail, uint32_t origin)
{
    best->origins_with_lines |= (uint64_t)(detail == DETAIL_LINES) << origin;
    if (best->path && detail <= best->detail)
        return;
    free(best->path);
    best->path = format_text("%s", path);
    best->detail = detail;
    best->origin = origin;
}

static void add_file(struct symbol_files *files, const char *path, uint32_t origin)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return;
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    build_id_text build_id = "";
    if (elf && elf_kind(elf) == ELF_K_ELF)
        build_id_of(elf, build_id);
    if (*build_id)
        offer(entry_of(files, build_id), path, detail_of(elf), origin);
    elf_end(elf);
    close(descriptor);
}

static int compare_names(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

/* Links to files are followed. Those to folders are not, since one could lead to the whole file system. */
static bool add_folder(struct symbol_files *files, const char *folder, uint32_t origin)
{
    FTS *walk = access(folder, R_OK) == 0
                    ? fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
                               compare_names)
                    : NULL;
    if (!walk)
        return fail_later("cannot read --symbols %s: %s", folder, strerror(errno));
    for (const FTSENT *entry; (entry = fts_read(walk));)
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
            add_file(files, entry->fts_path, origin);
    fts_close(walk);
    return true;
}

bool symbol_files_open(struct symbol_files *files, const struct symbol_options *options)
{
    elf_version(EV_CURRENT);
    for (uint32_t i = 0; i < options->folder_count; i++)
        if (!add_folder(files, options->folders[i], i))
            return false;
    if (options->debuginfod)
        files->servers = debuginfod_open();
    return !options->debuginfod || files->servers;
}

/* The id comes from a recording, and becomes part of a URL and of a path. */
static bool is_build_id(const char *text)
{
    return *text && !text[strspn(text, "0123456789abcdef")];
}

struct symbol_file symbol_files_find(struct symbol_files *files, const char *build_id)
{
    struct symbol_file *best = entry_of(files, build_id);
    if (files->servers && best->detail != DETAIL_LINES && !best->asked_servers && is_build_id(build_id)) {
        files->asked_servers = best->asked_servers = true;
        char *path = debuginfod_fetch(files->servers, build_id);
        if (path)
            add_file(files, path, FROM_DEBUGINFOD);
        else if (errno != ENOENT)
            files->server_error = errno;
        free(path);
    }
    return *entry_of(files, build_id);
}

void symbol_files_close(struct symbol_files *files)
{
    TABLE_EACH (file, &files->by_build_id)
        free(file->path);
    TABLE_FREE(&files->by_build_id);
    string_table_free(&files->build_ids);
    debuginfod_close(files->servers);
    *files = (struct symbol_files){0};
}
