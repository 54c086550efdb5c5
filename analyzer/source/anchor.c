#include "analyzer/source/anchor.h"

#include "analyzer/source/cursor.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/table.h"
#include "common/archive_names.h"

#include <dirent.h>
#include <errno.h>
#include <otf2/OTF2_GeneralDefinitions.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { LARGEST_ANCHOR = OTF2_CHUNK_SIZE_MIN };

static int names_an_anchor(const struct dirent *entry)
{
    const char *extension = strrchr(entry->d_name, '.');
    return extension && strcmp(extension, ".otf2") == 0;
}

static bool find_in_folder(const char *folder, char path[PATH_MAX])
{
    struct dirent **entries;
    const int count = scandir(folder, &entries, names_an_anchor, alphasort);
    if (count < 0)
        return fail_later("cannot read the folder %s: %s", folder, strerror(errno));
    const char *name = count == 1 ? entries[0]->d_name : NULL;
    for (int i = 0; i < count; i++)
        if (strcmp(entries[i]->d_name, ARCHIVE_NAME ".otf2") == 0)
            name = entries[i]->d_name;

    bool found = false;
    if (!count)
        fail_later("%s holds no OTF2 archive (no .otf2 file)", folder);
    else if (!name)
        fail_later("%s holds several archives: name one, such as %s/%s", folder, folder, entries[0]->d_name);
    else if (snprintf(path, PATH_MAX, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name) >=
             PATH_MAX)
        fail_later("the path %s is too long", folder);
    else
        found = true;
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return found;
}

bool archive_find_anchor(const char *trace, char path[PATH_MAX])
{
    struct stat status;
    if (stat(trace, &status) != 0)
        return fail_later("cannot open %s: %s", trace, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return find_in_folder(trace, path);
    if (!S_ISREG(status.st_mode))
        return fail_later("%s is neither an anchor file nor a folder", trace);
    snprintf(path, PATH_MAX, "%s", trace);
    return true;
}

static bool chunk_size_valid(uint64_t size)
{
    return size >= (uint64_t)OTF2_CHUNK_SIZE_MIN && size <= (uint64_t)OTF2_CHUNK_SIZE_MAX;
}

static const char *parse_properties(struct cursor *cursor, struct anchor *anchor)
{
    for (uint64_t left = cursor_fixed(cursor, 4); left && !cursor->failed; left--) {
        const char *name = cursor_string(cursor);
        const char *value = cursor_string(cursor);
        if (strcmp(name, ARCHIVE_FORMAT_PROPERTY) != 0)
            continue;
        anchor->ours = true;
        if (strtol(value, NULL, 10) > ARCHIVE_FORMAT)
            return "was written by a newer Tarry; upgrade to read it";
    }
    return NULL;
}

const char *anchor_parse(const uint8_t *bytes, size_t size, struct anchor *anchor)
{
    struct cursor cursor = {bytes, bytes + size, false};
    const uint8_t mark = cursor_byte(&cursor);
    const uint8_t byte_order = cursor_byte(&cursor);
    if (mark != CHUNK_MARK || strcmp(cursor_string(&cursor), "OTF2") != 0)
        return "is not an OTF2 anchor file";
    if (byte_order == BIG_ENDIAN_MARK)
        return "was written on a big-endian machine, which Tarry cannot read";
    const uint8_t anchor_version = cursor_byte(&cursor);
    const uint8_t trace_format = cursor_byte(&cursor);
    cursor_fixed(&cursor, 3); /* the library's version */
    anchor->event_chunk = cursor_fixed(&cursor, 8);
    anchor->definition_chunk = cursor_fixed(&cursor, 8);
    const uint8_t substrate = cursor_byte(&cursor);
    const uint8_t compression = cursor_byte(&cursor);
    cursor_fixed(&cursor, 8); /* the numbers of locations */
    cursor_fixed(&cursor, 8); /* and of definitions */
    cursor_string(&cursor);   /* the machine */
    snprintf(anchor->creator, sizeof anchor->creator, "%s", cursor_string(&cursor));
    cursor_string(&cursor); /* the description */
    anchor->ours = false;
    const char *fault = anchor_version > 1 ? parse_properties(&cursor, anchor) : NULL;

    if (cursor.failed || !chunk_size_valid(anchor->event_chunk) ||
        !chunk_size_valid(anchor->definition_chunk))
        return "is a damaged OTF2 anchor file";
    if (trace_format > 2)
        return "is in a newer OTF2 trace format than Tarry knows";
    if (substrate != OTF2_SUBSTRATE_POSIX || compression != OTF2_COMPRESSION_NONE)
        return "does not keep its events in plain files (SIONlib or zlib), which Tarry cannot read";
    return fault;
}

bool anchor_read(const char *path, struct anchor *anchor)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return fail_later("cannot open %s: %s", path, strerror(errno));
    TABLE(uint8_t) bytes = {0};
    TABLE_ZEROS(&bytes, LARGEST_ANCHOR + CURSOR_PADDING);
    const char *fault = anchor_parse(bytes.at, fread(bytes.at, 1, LARGEST_ANCHOR, file), anchor);
    fclose(file);
    TABLE_FREE(&bytes);
    if (fault)
        return fail_later("%s %s", path, fault);

    snprintf(anchor->stem, sizeof anchor->stem, "%s", path);
    char *extension = strrchr(anchor->stem, '.');
    if (extension && !strchr(extension, '/'))
        *extension = '\0';
    return true;
}
