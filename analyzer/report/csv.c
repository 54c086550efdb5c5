/* One row per metric, call site and rank, so that any grouping adds up. */
#include "analyzer/model/queries.h"
#include "analyzer/report/breakdown.h"
#include "analyzer/report/render.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/escape.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static void put_cell(FILE *out, const char *text)
{
    put_csv(out, text);
    fputc(',', out);
}

/* The cells that all rows of one site share. */
static char *site_cells(const struct metric *metric, const struct saved_site *site)
{
    struct text_buffer cells;
    text_buffer_open(&cells);
    put_cell(cells.stream, metric->kind);
    put_cell(cells.stream, text_is(metric->kind, "pattern") ? metric->id : "");
    put_cell(cells.stream, metric->parent);
    char *path = site_path_joined(site, " > ");
    put_cell(cells.stream, path);
    free(path);
    put_cell(cells.stream, site->source);
    put_cell(cells.stream, site->source_end);
    put_cell(cells.stream, site->kind);
    return text_buffer_close(&cells);
}

static void put_site(FILE *out, const struct saved_result *result, size_t width, const struct metric *metric,
                     const struct saved_site *site)
{
    char *cells = site_cells(metric, site);
    if (!site->by_bin.count)
        fprintf(out, "%s,,,%.12g\n", cells, site->seconds);
    EACH (seconds, &site->by_bin) {
        const size_t first = seconds_index * width;
        if (*seconds == 0 || first >= result->ranks)
            continue;
        fprintf(out, "%s%zu,%zu,", cells, first, MIN(width, result->ranks - first));
        put_cell(out, width == 1 ? rank_label(&result->hosts, first) : "");
        fprintf(out, "%.12g\n", *seconds);
    }
    free(cells);
}

void render_csv(FILE *out, const struct saved_result *result, const struct report_options *options)
{
    if (render_csv_table(out, result, options))
        return;
    struct breakdown parts = breakdown_of(result, options->top ? options->top : SIZE_MAX);
    fputs("metric,pattern,parent,path,source,source_end,activity,rank,ranks,host,seconds\n", out);
    EACH (metric, &parts.metrics)
        if (!options->pattern || text_is(metric->id, options->pattern))
            EACH (site, &metric->sites)
                put_site(out, result, parts.bin_ranks, metric, site);
    breakdown_free(&parts);
}
