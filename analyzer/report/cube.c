/* A .cubex file is a tar archive of anchor.xml and, per metric, an index of call nodes and their rows of
 * values. */
#include "analyzer/report/cube.h"

#include "analyzer/model/queries.h"
#include "analyzer/phrases/phrases.h"
#include "analyzer/report/breakdown.h"
#include "analyzer/report/render.h"
#include "analyzer/support/allocate.h"
#include "common/diagnostics.h"
#include "patterns/pattern.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>
#include <string.h>

/* Where Scalasca has the same pattern, its metric name is used, so that existing scripts find it. */
static const char *const scalasca_names[PATTERN_COUNT] = {
    [PATTERN_LATE_SENDER] = "mpi_latesender",
    [PATTERN_WRONG_ORDER] = "mpi_latesender_wo",
    [PATTERN_LATE_RECEIVER] = "mpi_latereceiver",
    [PATTERN_WAIT_AT_BARRIER] = "mpi_barrier_wait",
    [PATTERN_BARRIER_COMPLETION] = "mpi_barrier_completion",
    [PATTERN_WAIT_AT_NXN] = "mpi_wait_nxn",
    [PATTERN_NXN_COMPLETION] = "mpi_nxn_completion",
    [PATTERN_LATE_BROADCAST] = "mpi_latebroadcast",
    [PATTERN_EARLY_REDUCE] = "mpi_earlyreduce",
    [PATTERN_EARLY_SCAN] = "mpi_earlyscan",
    [PATTERN_WAIT_AT_FINALIZE] = "mpi_finalize_wait",
    [PATTERN_WAIT_AT_WIN_CREATE] = "mpi_rma_wait_at_create",
    [PATTERN_WAIT_AT_WIN_FREE] = "mpi_rma_wait_at_free",
    [PATTERN_WAIT_AT_FENCE] = "mpi_rma_wait_at_fence",
    [PATTERN_EARLY_FENCE] = "mpi_rma_early_fence",
    [PATTERN_LATE_POST] = "mpi_rma_sync_late_post",
    [PATTERN_EARLY_TRANSFER] = "mpi_rma_comm_late_post",
    [PATTERN_EARLY_WAIT] = "mpi_rma_early_wait",
    [PATTERN_LATE_COMPLETE] = "mpi_rma_late_complete",
};

static void add_metric(struct cube *cube, struct cube_metric metric, struct saved_site_list sites)
{
    metric.sites = sites;
    TABLE_PUSH(&cube->metrics, metric);
    EACH (site, &sites)
        call_tree_add(&cube->calls, site);
}

static struct saved_site_list sites_of(const struct breakdown *metrics, const char *id)
{
    TABLE_EACH (metric, &metrics->metrics)
        if (text_is(metric->id, id))
            return metric->sites;
    return (struct saved_site_list){0};
}

/* Every pattern is listed, also with no time, since a script fails on a missing metric. */
static void add_patterns(struct cube *cube, const struct breakdown *metrics, const struct pattern *parent,
                         bool within_rank, size_t depth)
{
    for (size_t i = 0; i < PATTERN_COUNT; i++) {
        const struct pattern *pattern = patterns[i];
        if (pattern->parent != parent || (pattern->between_threads || pattern->of_device) != within_rank ||
            (within_rank && !sites_of(metrics, pattern->id).count))
            continue;
        const char *name = scalasca_names[i] ? scalasca_names[i] : pattern->id;
        add_metric(cube, (struct cube_metric){name, pattern->title, pattern->meaning, depth, {0}},
                   sites_of(metrics, pattern->id));
        add_patterns(cube, metrics, pattern, within_rank, depth + 1);
    }
}

static void add_metrics(struct cube *cube, struct breakdown *metrics)
{
    const struct saved_site_list profile = sites_of(metrics, "profile");
    struct saved_site_list calls = {.at = pool_allocate(&metrics->pool, profile.count, sizeof *calls.at)};
    EACH (site, &profile)
        if (text_is(site->kind, "mpi"))
            calls.at[calls.count++] = *site;
    if (profile.count) {
        add_metric(cube,
                   (struct cube_metric){"time", "Time", "Time between MPI_Init and MPI_Finalize", 0, {0}},
                   profile);
        add_metric(cube, (struct cube_metric){"mpi", "MPI", "Time in MPI calls", 1, {0}}, calls);
    }

    add_patterns(cube, metrics, NULL, false, profile.count ? 2 : 0);
    add_patterns(cube, metrics, NULL, true, 0);
    add_metric(cube,
               (struct cube_metric){"delay", "Delay costs", "The waiting that this code caused", 0, {0}},
               sites_of(metrics, "cause"));
    add_metric(cube,
               (struct cube_metric){"critical_path", "Critical path", "Time on the critical path", 0, {0}},
               sites_of(metrics, "critical_path"));
}

static bool add_member(struct archive *archive, const char *name, struct text_buffer *content)
{
    char *bytes = text_buffer_close(content);
    struct archive_entry *entry = archive_entry_new();
    require_memory(entry != NULL);
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)content->size);
    const bool written = archive_write_header(archive, entry) == ARCHIVE_OK &&
                         archive_write_data(archive, bytes, content->size) == (la_ssize_t)content->size;
    archive_entry_free(entry);
    free(bytes);
    return written;
}

/* By call id, the metric's values per location; NULL where it has none. */
static double **metric_rows(struct cube *cube, const struct cube_metric *metric, uint32_t *count)
{
    double **rows = allocate(cube->calls.nodes.count, sizeof *rows);
    EACH (site, &metric->sites) {
        double **row = &rows[cube->call_ids.at[call_tree_add(&cube->calls, site)]];
        if (!*row) {
            *row = allocate(cube->bins, sizeof **row);
            ++*count;
        }
        for (size_t location = 0; location < cube->bins; location++)
            (*row)[location] += number_at(&site->by_bin, cube->location_bins.at[location]);
    }
    return rows;
}

static bool add_values(struct archive *archive, struct cube *cube, size_t id)
{
    if (!cube->metrics.at[id].sites.count)
        return true; /* a metric without files is zero */
    uint32_t count = 0;
    double **rows = metric_rows(cube, &cube->metrics.at[id], &count);
    struct text_buffer index;
    struct text_buffer data;
    text_buffer_open(&index);
    text_buffer_open(&data);
    const uint32_t byte_order_mark = 1;
    const uint8_t version_and_sparse_format[] = {0, 0, 1};
    fputs("CUBEX.INDEX", index.stream);
    fwrite(&byte_order_mark, sizeof byte_order_mark, 1, index.stream);
    fwrite(version_and_sparse_format, sizeof version_and_sparse_format, 1, index.stream);
    fwrite(&count, sizeof count, 1, index.stream);
    fputs("CUBEX.DATA", data.stream);
    for (uint32_t call = 0; call < cube->calls.nodes.count; call++) {
        if (!rows[call])
            continue;
        fwrite(&call, sizeof call, 1, index.stream);
        fwrite(rows[call], sizeof **rows, cube->bins, data.stream);
        free(rows[call]);
    }
    free(rows);
    const bool written = add_member(archive, phrase("%zu.data", id).text, &data);
    return add_member(archive, phrase("%zu.index", id).text, &index) && written;
}

static bool write_archive(FILE *out, struct cube *cube)
{
    struct archive *archive = archive_write_new();
    require_memory(archive != NULL);
    bool written = archive_write_set_format_ustar(archive) == ARCHIVE_OK &&
                   archive_write_open_FILE(archive, out) == ARCHIVE_OK;
    if (written) {
        struct text_buffer anchor;
        text_buffer_open(&anchor);
        cube_describe(anchor.stream, cube);
        written = add_member(archive, "anchor.xml", &anchor);
    }
    for (size_t id = 0; written && id < cube->metrics.count; id++)
        written = add_values(archive, cube, id);
    written = written && archive_write_close(archive) == ARCHIVE_OK;
    if (!written)
        say("cannot write the Cube file: %s", strerror(archive_errno(archive)));
    archive_write_free(archive);
    return written;
}

bool render_cube(FILE *out, const struct saved_result *result)
{
    struct breakdown parts = breakdown_of(result, SIZE_MAX);
    struct cube cube = {
        .result = result,
        .bins = parts.bins,
        .bin_ranks = parts.bin_ranks,
    };
    call_tree_start(&cube.calls);
    add_metrics(&cube, &parts);
    const bool written = write_archive(out, &cube);

    TABLE_FREE(&cube.metrics);
    TABLE_FREE(&cube.call_ids);
    TABLE_FREE(&cube.location_bins);
    call_tree_free(&cube.calls);
    breakdown_free(&parts);
    return written;
}
