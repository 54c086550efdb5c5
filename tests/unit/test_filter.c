#include "recorder/measure/filter.h"
#include "tests/unit/unit.h"

#include <string.h>

static struct filter filter;

static bool parse(const char *text)
{
    return filter_parse(&filter, text, strlen(text));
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
    ck_assert_int_eq(filter_judge(&filter, "std::vector<int>::size"), FILTER_EXCLUDED);
    ck_assert_int_eq(filter_judge(&filter, "small_sum"), FILTER_EXCLUDED);
    ck_assert_int_eq(filter_judge(&filter, "small_but_slow"), FILTER_NAMED);
    ck_assert_int_eq(filter_judge(&filter, "solve"), FILTER_INCLUDED);
    filter_free(&filter);
}

TEST(a_file_that_starts_by_including_excludes_the_rest)
{
    ck_assert(parse("include solve* Grid::operator[] \"pair<int, int>::swap\""));
    ck_assert_int_eq(filter_judge(&filter, "solve_block"), FILTER_INCLUDED);
    ck_assert_int_eq(filter_judge(&filter, "Grid::operator[]"), FILTER_NAMED);
    ck_assert_int_eq(filter_judge(&filter, "pair<int, int>::swap"), FILTER_NAMED);
    ck_assert_int_eq(filter_judge(&filter, "main"), FILTER_EXCLUDED);
    filter_free(&filter);
}

static const char *const faults[][2] = {
    {"exclude *\r\nexlude b", "line 2: expected 'include' or 'exclude', not 'exlude'"},
    {"exclude *\ninclude # nothing", "line 2: no pattern after 'include'"},
    {"exclude * \"a b", "line 1: no closing quote in '\"a b'"},
    {"exclude a, b", "line 1: separate patterns with spaces, or put plain quotes around 'a,'"},
    {"exclude MANGLED _Z1f", "line 1: Tarry matches demangled function names only, and cannot use 'MANGLED'"},
};

LOOP_TEST(a_bad_file_names_its_line_and_filters_nothing, LENGTH_OF(faults))
{
    ck_assert(!parse(faults[iteration][0]));
    ck_assert_str_eq(filter.error, faults[iteration][1]);
    ck_assert_int_eq(filter_judge(&filter, "a"), FILTER_INCLUDED);
}

TEST(what_is_no_text_file_is_refused)
{
    ck_assert(!filter_parse(&filter, "\xff\xfe#\0", 4));
    ck_assert_str_eq(filter.error, "not plain text; save it as UTF-8");
    ck_assert(!filter_load(&filter, "."));
    ck_assert_str_eq(filter.error, "Is a directory");
}
