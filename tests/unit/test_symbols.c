#include "common/symbols/demangle.h"
#include "common/symbols/stack_record.h"
#include "common/symbols/stack_table.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

static const char *const spellings[][2] = {
    {"_ZN9LAMMPS_NS6Verlet3runEi", "LAMMPS_NS::Verlet::run"},
    {"_ZN4mesh4nameB5cxx11Ev.cold", "mesh::name"},
    {"_ZN4mesh4sendEi._omp_fn.2", "mesh::send._omp_fn.2"},
    {"__ocean_MOD_time_step", "ocean::time_step"},
    {"ocean_mp_time_step_", "ocean::time_step"},
    {"_QMoceanPtime_step", "ocean::time_step"},
    {"pdgetrf_", "pdgetrf"},
    {"solve.constprop.0.isra.0", "solve"},
    {"main._omp_fn.0", "main._omp_fn.0"},
    {"qsort@@GLIBC_2.2.5", "qsort"},
    {"MAIN__", "MAIN__"},
    {"_Zbroken", "_Zbroken"},
    {"f", "f"},
    {"", ""},
};

LOOP_TEST(symbols_read_as_in_the_source, LENGTH_OF(spellings))
{
    char *name = demangle(spellings[iteration][0]);
    ck_assert_str_eq(name, spellings[iteration][1]);
    free(name);
}

static bool add(struct stack_table *table, struct stack_record record, const char *texts, size_t size)
{
    char bytes[128];
    memcpy(bytes, &record, sizeof record);
    memcpy(bytes + sizeof record, texts, size);
    return stack_table_add(table, bytes, sizeof record + size);
}

TEST(records_alone_give_frames_when_the_program_is_gone)
{
    struct stack_table *table = stack_table_new();
    ck_assert(add(table, (struct stack_record){.kind = STACK_MODULE}, "ab12\0/gone/app", 15));
    ck_assert(add(table, (struct stack_record){STACK_NATIVE, 0, CALLPATH_NONE, 0, 0x1a2b}, "", 0));
    ck_assert(add(table, (struct stack_record){STACK_SCRIPT, 0, 0, MODULE_NONE, 42}, "solve\0/s.py", 12));

    const struct source_frame *frames;
    ck_assert_uint_eq(stack_table_frames(table, 1, &frames), 2);
    ck_assert_str_eq(frames[0].function, "app+0x1a2b");
    ck_assert_ptr_null(frames[0].file);
    ck_assert_str_eq(frames[1].function, "solve");
    ck_assert_str_eq(frames[1].file, "/s.py");
    ck_assert_uint_eq(frames[1].line, 42);
    ck_assert_str_eq(stack_table_lost_module(table), "/gone/app");
    ck_assert_uint_eq(stack_table_frames(table, 2, &frames), 0);

    stack_table_restart(table);
    ck_assert_uint_eq(stack_table_frames(table, 0, &frames), 0);
    stack_table_free(table);
}

static const struct stack_record damaged[] = {
    {STACK_NATIVE, 0, 0, MODULE_NONE, 1},             /* its own parent */
    {STACK_NATIVE, 0, CALLPATH_NONE, 0, 1},           /* no such module */
    {STACK_SCRIPT, 0, CALLPATH_NONE, MODULE_NONE, 1}, /* its file has no end */
    {77, 0, CALLPATH_NONE, MODULE_NONE, 1},
};

LOOP_TEST(a_damaged_record_stops_the_numbering, LENGTH_OF(damaged))
{
    struct stack_table *table = stack_table_new();
    ck_assert(!add(table, damaged[iteration], "f\0file", 6));
    ck_assert(!add(table, (struct stack_record){STACK_NATIVE, 0, CALLPATH_NONE, MODULE_NONE, 1}, "", 0));
    stack_table_free(table);
}
