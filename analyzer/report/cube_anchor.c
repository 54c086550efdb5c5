#include "analyzer/report/cube.h"

#include "analyzer/model/queries.h"
#include "analyzer/phrases/phrases.h"
#include "analyzer/support/escape.h"
#include "analyzer/support/mpi_names.h"

#include <string.h>
#include <sys/param.h>

static void put_tag(FILE *out, const char *tag, const char *text)
{
    fprintf(out, "<%s>", tag);
    put_markup(out, text);
    fprintf(out, "</%s>\n", tag);
}

static void put_metrics(FILE *out, const struct cube *cube)
{
    fputs("<metrics>\n", out);
    for (size_t id = 0; id < cube->metrics.count; id++) {
        const struct cube_metric *metric = &cube->metrics.at[id];
        fprintf(out, "<metric id=\"%zu\" type=\"EXCLUSIVE\">\n", id);
        put_tag(out, "disp_name", metric->title);
        put_tag(out, "uniq_name", metric->name);
        fputs("<dtype>DOUBLE</dtype>\n<uom>sec</uom>\n<url></url>\n", out);
        put_tag(out, "descr", metric->description);
        const size_t next_depth = id + 1 < cube->metrics.count ? metric[1].depth : 0;
        for (size_t depth = metric->depth + 1; depth > next_depth; depth--)
            fputs("</metric>\n", out);
    }
    fputs("</metrics>\n", out);
}

static struct phrase region_name(const struct cube *cube, const struct call_node *node)
{
    if (!node->site) {
        const struct phrase programs = phrase_programs(cube->result);
        return *programs.text ? programs : phrase("program");
    }
    if (node->leaf && text_is(node->site->kind, "between"))
        return phrase("(%s)", phrase_activity(node->site).text);
    return phrase("%s", *call_node_function(node) ? call_node_function(node) : "(unknown)");
}

/* Returns each node's region id, as a new list. */
static json_t *put_regions(FILE *out, const struct cube *cube)
{
    json_t *by_name = json_object();
    json_t *ids = json_array();
    TABLE_EACH (node, &cube->calls.nodes) {
        const struct phrase name = region_name(cube, node);
        if (!json_object_get(by_name, name.text)) {
            fprintf(out, "<region id=\"%zu\" mod=\"\" begin=\"-1\" end=\"-1\">\n", json_object_size(by_name));
            put_tag(out, "name", name.text);
            put_tag(out, "mangled_name", name.text);
            put_tag(out, "paradigm", is_mpi_name(name.text) ? "mpi" : "user");
            fputs("<role>function</role>\n<url></url>\n<descr></descr>\n</region>\n", out);
            json_object_set_new_nocheck(by_name, name.text,
                                        json_integer((json_int_t)json_object_size(by_name)));
        }
        json_array_append(ids, json_object_get(by_name, name.text));
    }
    json_decref(by_name);
    return ids;
}

static void open_call(FILE *out, const struct call_node *node, size_t id, size_t region)
{
    fprintf(out, "<cnode id=\"%zu\"", id);
    if (node->leaf && line_number_of(node->site->source)) {
        const char *source = node->site->source;
        fprintf(out, " line=\"%zu\" mod=\"", line_number_of(node->site->source));
        put_markup(out, phrase("%.*s", (int)source_file_length(source), source).text);
        fputc('"', out);
    }
    fprintf(out, " calleeId=\"%zu\">\n", region);
}

static void put_program(FILE *out, struct cube *cube)
{
    const struct call_node *nodes = cube->calls.nodes.at;
    fputs("<program>\n", out);
    json_t *regions = put_regions(out, cube);
    TABLE_ZEROS(&cube->call_ids, cube->calls.nodes.count);
    size_t node = 0;
    for (size_t id = 0; id < cube->calls.nodes.count; id++) {
        cube->call_ids.at[node] = id;
        open_call(out, &nodes[node], id, (size_t)json_integer_value(json_array_get(regions, node)));
        if (nodes[node].first_child) {
            node = nodes[node].first_child;
            continue;
        }
        fputs("</cnode>\n", out);
        for (; node && !nodes[node].next_sibling; node = nodes[node].parent)
            fputs("</cnode>\n", out);
        node = nodes[node].next_sibling;
    }
    json_decref(regions);
    fputs("</program>\n", out);
}

static void put_location(FILE *out, struct cube *cube, size_t bin)
{
    const size_t id = cube->location_bins.count;
    const size_t first = bin * cube->bin_ranks;
    const size_t last = MIN(first + cube->bin_ranks, cube->result->ranks) - 1;
    TABLE_PUSH(&cube->location_bins, bin);
    fprintf(out, "<locationgroup Id=\"%zu\">\n", id);
    put_tag(out, "name",
            (last > first ? phrase("MPI Ranks %zu-%zu", first, last) : phrase("MPI Rank %zu", first)).text);
    fprintf(out, "<rank>%zu</rank>\n<type>process</type>\n<location Id=\"%zu\">\n", first, id);
    fputs("<name>All threads</name>\n<rank>0</rank>\n<type>thread</type>\n</location>\n</locationgroup>\n",
          out);
}

static const char *bin_host(const struct cube *cube, size_t bin)
{
    /* A bin of several ranks may span hosts. */
    const char *host = cube->bin_ranks == 1 ? rank_label(&cube->result->hosts, bin) : "";
    return *host ? host : "all hosts";
}

static void put_system(FILE *out, struct cube *cube)
{
    fputs("<system>\n<systemtreenode Id=\"0\">\n<name>machine</name>\n<class>machine</class>\n", out);
    json_t *written = json_object();
    for (size_t first = 0; first < cube->bins; first++) {
        const char *host = bin_host(cube, first);
        if (json_object_get(written, host))
            continue;
        json_object_set_new_nocheck(written, host, json_true());
        fprintf(out, "<systemtreenode Id=\"%zu\">\n", json_object_size(written));
        put_tag(out, "name", host);
        put_tag(out, "class", "node");
        for (size_t bin = first; bin < cube->bins; bin++)
            if (strcmp(bin_host(cube, bin), host) == 0)
                put_location(out, cube, bin);
        fputs("</systemtreenode>\n", out);
    }
    json_decref(written);
    fputs("</systemtreenode>\n<topologies>\n</topologies>\n</system>\n", out);
}

void cube_describe(FILE *out, struct cube *cube)
{
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<cube version=\"4.4\">\n"
          "<attr key=\"Creator\" value=\"Tarry " TARRY_VERSION "\"/>\n<doc>\n<mirrors>\n</mirrors>\n</doc>\n",
          out);
    put_metrics(out, cube);
    put_program(out, cube);
    put_system(out, cube);
    fputs("</cube>\n", out);
}
