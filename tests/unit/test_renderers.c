/* Every view of a result whose fields were damaged at random. The sanitizers see what the assertions cannot.
 */
#include "tests/unit/unit.h"

#include "analyzer/compare/diff.h"
#include "analyzer/compare/scaling.h"
#include "analyzer/model/json_writer.h"
#include "analyzer/model/phase.h"
#include "analyzer/report/page_data.h"
#include "analyzer/report/render.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/escape.h"

#include <stdlib.h>
#include <string.h>

static json_t *wrong_value(unsigned *seed)
{
    static const char *const values[] = {"null",
                                         "-1",
                                         "0",
                                         "1e308",
                                         "-1e308",
                                         "2147483647",
                                         "1e-320",
                                         "[]",
                                         "{}",
                                         "[[7],null,\"x\"]",
                                         "true",
                                         "\"\"",
                                         "\"late_sender\"",
                                         "\"\\u001b[31m<img>:7\\n%n\""};
    return json_loads(values[(size_t)rand_r(seed) % LENGTH_OF(values)], JSON_DECODE_ANY, NULL);
}

static bool is_accepted(json_t *tree)
{
    capture_stderr();
    struct saved_result *result = result_read(json_incref(tree), "result");
    const bool accepted = result;
    ck_assert(accepted == !*captured_stderr());
    result_free(result);
    return accepted;
}

/* Keeps only the changes that the reader lets through. */
static void damage(json_t *root, json_t *node, unsigned *seed, int rarity)
{
    json_t *before = json_copy(node), *child;
    const char *key;
    size_t index;
    json_object_foreach (before, key, child) {
        if (rand_r(seed) % rarity) {
            damage(root, child, seed, rarity);
            continue;
        }
        rand_r(seed) % 4 ? json_object_set_new(node, key, wrong_value(seed)) : json_object_del(node, key);
        if (!is_accepted(root))
            json_object_set(node, key, child);
    }
    json_array_foreach (before, index, child) {
        if (rand_r(seed) % rarity) {
            damage(root, child, seed, rarity);
            continue;
        }
        json_array_set_new(node, index, wrong_value(seed));
        if (!is_accepted(root))
            json_array_set(node, index, child);
    }
    json_decref(before);
}

static void expect_only_text(struct text_buffer *buffer)
{
    char *text = text_buffer_close(buffer);
    ck_assert_uint_gt(buffer->size, 0);
    ck_assert_ptr_null(strchr(text, '\033'));
    uint32_t code = 0;
    for (const char *at = text; *at && code != INVALID_CODE;)
        at += utf8_decode(at, &code);
    ck_assert_uint_ne(code, INVALID_CODE);
    free(text);
}

static void write_comparisons(FILE *out, struct saved_result *whole, struct saved_result *damaged)
{
    struct document document = document_text(out);
    struct pool pool = {0};
    const struct diff diff = diff_of(&pool, whole, damaged);
    diff_write(&document, &diff, 3);
    json_decref(record_write(&shape_diff, &diff));

    damaged->ranks = 8;
    const run_table *runs = &(run_table){(struct sized_run[]){{"b", damaged}, {"a", whole}}, 2, 2};
    capture_stderr();
    const bool comparable = scaling_check(runs, true);
    ck_assert(comparable == !*captured_stderr());
    if (comparable) {
        const struct saved_scaling scaling = scaling_of(&pool, runs, false);
        document = document_html(out);
        scaling_write(&document, &scaling, 3);
        json_decref(record_write(&shape_scaling, &scaling));
    }
    pool_free(&pool);
}

static void write_all_views(unsigned seed)
{
    json_t *sample = json_load_file(SAMPLE_REPORT, 0, NULL);
    struct saved_result *whole = result_read(sample, "sample");
    ck_assert_ptr_nonnull(whole);
    json_t *tree = json_deep_copy(sample);
    damage(tree, tree, &seed, seed % 2 ? 4 : 20);
    ck_assert(!json_equal(tree, sample));
    struct saved_result *result = result_read(tree, "damaged");

    struct text_buffer buffer;
    text_buffer_open(&buffer);
    render_text(buffer.stream, result, &(struct report_options){0});
    render_text(buffer.stream, result, &(struct report_options){.section = "all"});
    render_text(buffer.stream, result, &(struct report_options){.pattern = "late_sender"});
    render_text(buffer.stream, result, &(struct report_options){.rank = &(size_t){3}});
    struct saved_result *phase = phase_result(result, "solve");
    if (phase)
        render_html(buffer.stream, phase);
    result_free(phase);
    render_csv(buffer.stream, result, &(struct report_options){0});
    static const char *const tables[] = {"functions", "callers", "mpi", "files"};
    for (size_t i = 0; i < LENGTH_OF(tables); i++)
        ck_assert(render_csv_table(buffer.stream, result, &(struct report_options){.section = tables[i]}));
    render_html(buffer.stream, result);
    write_comparisons(buffer.stream, whole, result);
    expect_only_text(&buffer);

    json_t *data = page_data_of(result);
    ck_assert_ptr_nonnull(data);
    json_decref(data);
    text_buffer_open(&buffer);
    ck_assert(render_cube(buffer.stream, result));
    free(text_buffer_close(&buffer));
    result_free(result);
    result_free(whole);
}

LOOP_TEST(no_view_breaks_on_a_damaged_result, 10)
{
    for (unsigned seed = 0; seed < 12; seed++)
        write_all_views(30 * (unsigned)iteration + seed);
}
