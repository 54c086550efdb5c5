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

static void damage(json_t *node, unsigned *seed, int rarity)
{
    const char *key;
    json_t *child;
    void *next;
    size_t index;
    json_object_foreach_safe(node, next, key, child)
    {
        if (rand_r(seed) % rarity)
            damage(child, seed, rarity);
        else if (rand_r(seed) % 4)
            json_object_set_new(node, key, wrong_value(seed));
        else
            json_object_del(node, key);
    }
    json_array_foreach (node, index, child)
        if (rand_r(seed) % rarity)
            damage(child, seed, rarity);
        else
            json_array_set_new(node, index, wrong_value(seed));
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

static void write_comparisons(FILE *out, json_t *whole, json_t *damaged)
{
    struct document document = document_text(out);
    json_t *diff = diff_of(whole, damaged);
    diff_write(&document, diff, 3);
    json_decref(diff);

    json_object_set_new(whole, "folder", json_string("a"));
    json_object_set_new(damaged, "folder", json_string("b"));
    json_object_set_new(damaged, "ranks", json_integer(8));
    json_t *runs = json_pack("[OO]", damaged, whole);
    capture_stderr();
    const bool comparable = scaling_check(runs, true);
    ck_assert(comparable == !*captured_stderr());
    if (comparable) {
        json_t *scaling = scaling_of(runs, false);
        document = document_html(out);
        scaling_write(&document, scaling, 3);
        json_decref(scaling);
    }
    json_decref(runs);
}

static void write_all_views(unsigned seed)
{
    json_t *whole = json_load_file(SAMPLE_REPORT, 0, NULL);
    ck_assert_ptr_nonnull(whole);
    json_t *result = json_deep_copy(whole);
    damage(result, &seed, seed % 2 ? 8 : 40);

    struct text_buffer buffer;
    text_buffer_open(&buffer);
    render_text(buffer.stream, result, &(struct report_options){0});
    render_text(buffer.stream, result, &(struct report_options){.section = "all"});
    render_text(buffer.stream, result, &(struct report_options){.pattern = "late_sender"});
    render_text(buffer.stream, result, &(struct report_options){.rank = &(size_t){3}});
    json_t *phase = phase_result(result, "solve");
    render_html(buffer.stream, phase);
    json_decref(phase);
    render_csv(buffer.stream, result, &(struct report_options){0});
    render_html(buffer.stream, result);
    write_comparisons(buffer.stream, whole, result);
    expect_only_text(&buffer);

    json_t *data = page_data_of(result);
    ck_assert_ptr_nonnull(data);
    json_decref(data);
    text_buffer_open(&buffer);
    ck_assert(render_cube(buffer.stream, result));
    free(text_buffer_close(&buffer));
    json_decref(result);
    json_decref(whole);
}

LOOP_TEST(no_view_breaks_on_a_damaged_result, 10)
{
    for (unsigned seed = 0; seed < 30; seed++)
        write_all_views(30 * (unsigned)iteration + seed);
}
