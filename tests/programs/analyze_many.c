/* analyze_many NAME FOLDER...: writes the report of each archive to FOLDER/NAME, all in one MPI job. */
#include "analyzer/pipeline/analysis.h"
#include "analyzer/support/batch_sizes.h"
#include "analyzer/support/parallel.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (getenv("TINY_BATCHES"))
        batch_sizes = TINY_BATCHES;
    parallel_start();
    int failures = 0;
    for (int i = 2; i < argc; i++) {
        char anchor[PATH_MAX], output[PATH_MAX];
        snprintf(anchor, sizeof anchor, "%s/traces.otf2", argv[i]);
        snprintf(output, sizeof output, "%s/%s", argv[i], argv[1]);
        struct saved_result *result;
        const bool analyzed = analyze_trace(&(struct analysis_options){.trace = anchor}, &result);
        json_t *report = result ? result_tree(result) : NULL;
        failures += !analyzed || (report && json_dump_file(report, output, 0));
        result_free(result);
        json_decref(report);
    }
    parallel_finish();
    return failures > 0;
}
