#include "tests/unit/unit.h"

#include "analyzer/model/json_writer.h"
#include "analyzer/phrases/phrases.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/escape.h"
#include "analyzer/support/suggest.h"

#include <math.h>
#include <stdlib.h>

/* A phrase lives only to the end of its statement, and Check's macros are several. */
static void expect(struct phrase actual, const char *expected)
{
    ck_assert_str_eq(actual.text, expected);
}

TEST(figures_keep_three_digits_across_their_units)
{
    expect(phrase_seconds(0), "0 s");
    expect(phrase_seconds(250e-9), "250 ns");
    expect(phrase_seconds(0.0009996), "1.00 ms");
    expect(phrase_seconds(0.041), "41.0 ms");
    expect(phrase_seconds(9.996), "10.0 s");
    expect(phrase_seconds(86400), "86,400 s");
    expect(phrase_seconds_change(-1.5), "-1.50 s");
    expect(phrase_percent(0.0001), "<0.1%");
    expect(phrase_percent(0.0996), "10%");
    expect(phrase_percent_change(0.25), "+25%");
    expect(phrase_bytes(1536), "1.50 KiB");
    expect(phrase_count(1, "rank"), "1 rank");
    expect(phrase_count(32768, "rank"), "32,768 ranks");
}

LOOP_TEST(the_main_ranks_are_named_with_their_hosts, 6)
{
    static const char *const cases[][2] = {
        {"[0,0,0,0,0,0,0,0,0,0,0,0]", ""},
        {"[0,5,0,0,0,0,0,0,0,0,0,0]", "rank 1 (a)"},
        {"[0,0,4,5,4,0,4,0,0,0,0,0]", "ranks 2-4, 6 (a, b)"},
        {"[1,1,1,1,1,1,1,1,1,1,1,1]", "all ranks (3 hosts)"},
        {"[1,0,1,0,1,0,1,0,1,0,1,1]", "ranks 0, 2, 4, 6 and 3 more (3 hosts)"},
        {"[6,1,1,1,1,0,0,0,0,0,0,0]", "rank 0 (a; other ranks 40%)"},
    };
    struct saved_result *result =
        result_read(json_loads("{\"format\":1,\"seconds\":{\"wall\":1},\"ranks\":12,\"hosts\":{\"names\":["
                               "\"a\",\"b\",\"c\"],\"by_rank\":[0,0,0,0,1,1,1,1,2,2,2,2]}}",
                               0, NULL),
                    "result");
    json_t *tree = json_loads(cases[iteration][0], 0, NULL);
    struct saved_numbers by_rank;
    ck_assert(record_read(&shape_numbers, &by_rank, tree, result_pool(result), &(struct misfit){0}));
    expect(phrase_main_ranks(result, &by_rank), cases[iteration][1]);
    json_decref(tree);
    result_free(result);
}

LOOP_TEST(computation_is_named_by_what_is_known_of_it, 5)
{
    static const char *const cases[][3] = {
        {"a.c:4", "a.c:9", "computation in f from MPI_Send (a.c:4) to MPI_Recv (a.c:9)"},
        {"a.c:9", "a.c:4", "computation from MPI_Send (a.c:9) to the next MPI_Recv (a.c:4) in f"},
        {"a.c:4", "a.c:4", "computation in f between MPI_Send and the next MPI_Recv at a.c:4"},
        {NULL, NULL, "computation in f between MPI_Send and MPI_Recv"},
        {"a.c:4", NULL, "computation in f between a.c:4 and MPI_Recv"},
    };
    json_t *activity = json_pack("{sss[ss]ss?ss?ssss}", "kind", "between", "path", "main", "f", "source",
                                 cases[iteration][0], "source_end", cases[iteration][1], "after", "MPI_Send",
                                 "before", "MPI_Recv");
    struct pool pool = {0};
    saved_code code;
    ck_assert(record_read(&shape_code, &code, activity, &pool, &(struct misfit){0}));
    expect(phrase_activity(&code), cases[iteration][2]);
    pool_free(&pool);
    json_decref(activity);
}

TEST(long_cxx_names_lose_their_arguments)
{
    expect(phrase_function("Grid<3>::swap(int)"), "Grid<3>::swap(int)");
    expect(phrase_function(
               "Grid<std::vector<double, std::allocator<double> > >::swap(std::pair<int, int>) const"),
           "Grid<>::swap() const");
}

static void expect_written(void (*put)(FILE *, const char *), const char *text, const char *expected)
{
    struct text_buffer buffer;
    text_buffer_open(&buffer);
    put(buffer.stream, text);
    char *written = text_buffer_close(&buffer);
    ck_assert_str_eq(written, expected);
    free(written);
}

#define BAD REPLACEMENT_CHARACTER

TEST(names_stay_text)
{
    expect_written(put_plain, "caf\xc3\xa9 \033[2J\r\xc2\x9b", "caf\xc3\xa9 " BAD "[2J" BAD BAD);
    /* Too long a form, a surrogate, and a character cut short. */
    expect_written(put_plain, "\xc0\xaf|\xed\xa0\x80|\xe2\x82", BAD BAD "|" BAD BAD BAD "|" BAD BAD);
    expect_written(put_markup, "<a b=\"c\">&'\001", "&lt;a b=&quot;c&quot;&gt;&amp;&apos;" BAD);
    expect_written(put_csv, " =1+1", "' =1+1");
    expect_written(put_csv, "@f(a,\"b\")\n", "\"'@f(a,\"\"b\"\")" BAD "\"");
    expect_written(put_shell_word, "it's $HOME", "'it'\\''s $HOME'");
    expect_written(put_shell_word, "", "''");
}

static char *json_text(json_t *value)
{
    struct text_buffer buffer;
    text_buffer_open(&buffer);
    put_json(buffer.stream, value);
    json_decref(value);
    return text_buffer_close(&buffer);
}

TEST(json_is_short_valid_and_safe_in_a_script)
{
    char *text = json_text(json_pack("[ffffIIo]", 0.0, 0.1 + 0.2, -0.000012, 120.0, (json_int_t)0,
                                     (json_int_t)INT64_MIN, json_string_nocheck("</script>\"\\\n\xff")));
    ck_assert_str_eq(text, "[0,0.3,-0.000012,120,0,-9223372036854775808,\"\\u003c/script>\\\"\\\\\\u000a" BAD
                           "\"]\n");
    free(text);
}

TEST(json_numbers_of_any_size_read_back)
{
    for (int exponent = -700; exponent < 700; exponent++) {
        const double value = pow(-1.37, exponent);
        char *text = json_text(json_real(value));
        ck_assert_double_le(fabs(strtod(text, NULL) - value),
                            fmin(1e-6 * fabs(value), 1e-12 + 1e-14 * fabs(value)));
        free(text);
    }
}

LOOP_TEST(a_slip_gets_a_suggestion_and_nonsense_none, 5)
{
    static const char *const cases[][2] = {
        {"analyse", "analyze"}, {"reprot", "report"}, {"RUN", "run"}, {"ana", "analyze"}, {"xyzzy", NULL}};
    struct suggestion suggestion = {.typed = cases[iteration][0]};
    suggestion_offer(&suggestion, "run");
    suggestion_offer(&suggestion, "analyze");
    suggestion_offer(&suggestion, "report");
    ck_assert_pstr_eq(suggestion.best, cases[iteration][1]);
}
