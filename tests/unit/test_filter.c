#include "recorder/measure/filter.h"
#include "tests/unit/unit.h"

#include <string.h>

static struct filter filter;

static bool parse(const char *text)
{
    return filter_parse(&filter, text, strlen(text));
}

static enum filter_verdict judge(const char *name)
{
    return filter_judge(&filter, (struct filtered_function){.name = name});
}

/* The same rules, as different people and editors write them. */
static const char *const spellings[] = {
    "exclude std::* small_*\ninclude small_but_slow\n",
    "\xef\xbb\xbf# noise\r\nEXCLUDE\tstd::*  \r\n\r\n  Exclude SMALL_*# tiny\r\ninclude \"small_but_slow\"",
    "exclude\xc2\xa0std::* 'small_*'\rinclude small_but_slow\r",
    "SCOREP_REGION_NAMES_BEGIN\n EXCLUDE\n  std::*\n  small_*\n INCLUDE "
    "small_but_slow\nSCOREP_REGION_NAMES_END\n",
};

LOOP_TEST(the_last_matching_rule_decides, LENGTH_OF(spellings))
{
    ck_assert_msg(parse(spellings[iteration]), "%s", filter.error);
    ck_assert_int_eq(judge("std::vector<int>::size"), FILTER_EXCLUDED);
    ck_assert_int_eq(judge("small_sum"), FILTER_EXCLUDED);
    ck_assert_int_eq(judge("small_but_slow"), FILTER_NAMED);
    ck_assert_int_eq(judge("solve"), FILTER_INCLUDED);
    filter_free(&filter);
}

TEST(a_file_that_starts_by_including_excludes_the_rest)
{
    ck_assert(parse("include solve* Grid::operator[] \"pair<int, int>::swap\""));
    ck_assert_int_eq(judge("solve_block"), FILTER_INCLUDED);
    ck_assert_int_eq(judge("Grid::operator[]"), FILTER_NAMED);
    ck_assert_int_eq(judge("pair<int, int>::swap"), FILTER_NAMED);
    ck_assert_int_eq(judge("main"), FILTER_EXCLUDED);
    filter_free(&filter);
}

TEST(a_score_p_file_filters_by_file_and_by_mangled_name)
{
    ck_assert_msg(
        parse("SCOREP_FILE_NAMES_BEGIN\n EXCLUDE */lib/*\n INCLUDE */lib/hot.c\nSCOREP_FILE_NAMES_END\n"
              "SCOREP_REGION_NAMES_BEGIN\n EXCLUDE operator\\ new MANGLED\n _ZN4mesh*\n"
              " INCLUDE dot _ZN4mesh1fEv\nSCOREP_REGION_NAMES_END\n"),
        "%s", filter.error);
    static const struct {
        struct filtered_function function;
        enum filter_verdict verdict;
    } cases[] = {
        {{"dot", "dot", "/src/lib/blas.c"}, FILTER_EXCLUDED},
        {{"dot", "dot", "/src/lib/hot.c"}, FILTER_NAMED},
        {{"mesh::f", "_ZN4mesh1fEv", "/src/a.cc"}, FILTER_EXCLUDED},
        {{"operator new", NULL, NULL}, FILTER_EXCLUDED},
        {{"solve", "solve_", "/src/a.f90"}, FILTER_INCLUDED},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++)
        ck_assert_msg(filter_judge(&filter, cases[i].function) == cases[i].verdict, "case %zu", i);
    filter_free(&filter);
}

static const char *const faults[][2] = {
    {"exclude *\r\nexlude b", "line 2: expected 'include' or 'exclude', not 'exlude'"},
    {"exclude *\ninclude # nothing", "line 2: no pattern after 'include'"},
    {"exclude * \"a b", "line 1: no closing quote in '\"a b'"},
    {"exclude a, b", "line 1: separate patterns with spaces, or put plain quotes around 'a,'"},
    {"exclude a SCOREP_NAMES_END", "line 1: unknown keyword 'SCOREP_NAMES_END'"},
};

LOOP_TEST(a_bad_file_names_its_line_and_filters_nothing, LENGTH_OF(faults))
{
    ck_assert(!parse(faults[iteration][0]));
    ck_assert_str_eq(filter.error, faults[iteration][1]);
    ck_assert_int_eq(judge("a"), FILTER_INCLUDED);
}

TEST(what_is_no_text_file_is_refused)
{
    ck_assert(!filter_parse(&filter, "\xff\xfe#\0", 4));
    ck_assert_str_eq(filter.error, "not plain text; save it as UTF-8");
    ck_assert(!filter_load(&filter, "."));
    ck_assert_str_eq(filter.error, "Is a directory");
}
