/* One row per metric, call site and rank, so that any grouping adds up. */
#include "analyzer/model/fields.h"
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
static char *site_cells(const json_t *metric, const json_t *site)
{
    struct text_buffer cells;
    text_buffer_open(&cells);
    put_cell(cells.stream, field_text(metric, "kind"));
    put_cell(cells.stream, field_is(metric, "kind", "pattern") ? field_text(metric, "id") : "");
    put_cell(cells.stream, field_text(metric, "parent"));
    char *path = site_path_joined(site, " > ");
    put_cell(cells.stream, path);
    free(path);
    put_cell(cells.stream, field_text(site, "source"));
    put_cell(cells.stream, field_text(site, "source_end"));
    put_cell(cells.stream, field_text(site, "kind"));
    return text_buffer_close(&cells);
}

static void put_site(FILE *out, const json_t *result, size_t width, const json_t *metric, const json_t *site)
{
    char *cells = site_cells(metric, site);
    if (!json_array_size(field(site, "by_bin")))
        fprintf(out, "%s,,,%.12g\n", cells, field_number(site, "seconds"));
    EACH_ITEM (seconds, field(site, "by_bin")) {
        const size_t first = seconds_index * width;
        if (json_number_value(seconds) == 0 || first >= result_ranks(result))
            continue;
        fprintf(out, "%s%zu,%zu,", cells, first, MIN(width, result_ranks(result) - first));
        put_cell(out, width == 1 ? rank_label(field(result, "hosts"), first) : "");
        fprintf(out, "%.12g\n", json_number_value(seconds));
    }
    free(cells);
}

void render_csv(FILE *out, const json_t *result, const struct report_options *options)
{
    json_t *breakdown = breakdown_of(result, options->top ? options->top : SIZE_MAX);
    fputs("metric,pattern,parent,path,source,source_end,activity,rank,ranks,host,seconds\n", out);
    EACH_ITEM (metric, field(breakdown, "metrics"))
        if (!options->pattern || field_is(metric, "id", options->pattern))
            EACH_ITEM (site, field(metric, "sites"))
                put_site(out, result, count_of(field(breakdown, "bin_ranks")), metric, site);
    json_decref(breakdown);
}
