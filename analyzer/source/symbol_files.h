/* Finds binaries and debug files by build id, in the places that the user named. */
#pragma once

#include "analyzer/support/table.h"
#include "common/string_table.h"

enum { MAX_SYMBOL_FOLDERS = 32 };

struct symbol_options {
    const char *folders[MAX_SYMBOL_FOLDERS];
    uint32_t folder_count;
    bool debuginfod;
};

/* A file's origin is the index of its folder, or this. */
enum { FROM_DEBUGINFOD = MAX_SYMBOL_FOLDERS, SYMBOL_ORIGINS };

enum symbol_detail { DETAIL_STRIPPED, DETAIL_SYMBOLS, DETAIL_LINES };

/* The most detailed file with a build id; of equal ones, the first. */
struct symbol_file {
    char *path; /* NULL if there is none */
    enum symbol_detail detail;
    uint32_t origin;
    uint64_t origins_with_lines; /* as bits */
    bool asked_servers;
};

/* All zeros holds no files. */
struct symbol_files {
    struct string_table build_ids;
    TABLE(struct symbol_file) by_build_id;
    struct debuginfod *servers;
    bool asked_servers;
    int server_error; /* the last errno other than "no such file" */
};

/* Searches the folders. False after fail_later; `files` must be closed either way. */
bool symbol_files_open(struct symbol_files *files, const struct symbol_options *options);
/* Asks the servers, if there are any, for what no folder has with lines. */
struct symbol_file symbol_files_find(struct symbol_files *files, const char *build_id);
void symbol_files_close(struct symbol_files *files);
