/* The whole analysis of a small archive. The input is its files in the order below, with "~~~~" between them.
 */
#include "analyzer/pipeline/analysis.h"
#include "tests/fuzz/fuzz.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const files[] = {
    "traces.otf2", "traces.def", "traces/0.def", "traces/0.evt", "traces/1.def", "traces/1.evt",
    "traces/2.def", "traces/2.evt", "traces/3.def", "traces/3.evt",
    /* further threads of rank 0 */
    "traces/4294967296.def", "traces/4294967296.evt", "traces/8589934592.def", "traces/8589934592.evt"};
static const char separator[] = "~~~~";
static char folder[PATH_MAX];

static const char *in_folder(const char *name)
{
    static char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static void remove_folder(void)
{
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        unlink(in_folder(files[i]));
    rmdir(in_folder("traces"));
    rmdir(folder);
}

static void make_folder(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/tarry-fuzz-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(folder) || mkdir(in_folder("traces"), 0700) != 0)
        abort();
    atexit(remove_folder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!*folder)
        make_folder();
    const bool correct_clocks = size % 4 == 0;
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        const uint8_t *mark = size ? memmem(data, size, separator, strlen(separator)) : NULL;
        const size_t length = mark ? (size_t)(mark - data) : size;
        FILE *file = fopen(in_folder(files[i]), "wb");
        if (!file || (length && fwrite(data, 1, length, file) != length) || fclose(file) != 0)
            abort();
        const size_t used = mark ? length + strlen(separator) : length;
        data += used;
        size -= used;
    }

    struct saved_result *result;
    if (!analyze_trace(
            &(struct analysis_options){.trace = in_folder(files[0]), .correct_clocks = correct_clocks},
            &result))
        return 0;
    /* The reader must take whatever the writer writes. */
    struct saved_result *read = result_read(result_tree(result), "the result");
    if (!read || !read->has_complete)
        abort();
    result_free(read);
    result_free(result);
    return 0;
}
