#include "common/id_map.h"
#include "common/symbols/address_order.h"
#include "common/symbols/build_id.h"
#include "common/symbols/demangle.h"
#include "common/symbols/stack_record.h"
#include "common/symbols/stack_table.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
    char bytes[256];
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
    ck_assert_str_eq(frames[0].place.module, "ab12 /gone/app");
    ck_assert_uint_eq(frames[0].place.address, 0x1a2b);
    ck_assert_str_eq(frames[1].function, "solve");
    ck_assert_str_eq(frames[1].file, "/s.py");
    ck_assert_uint_eq(frames[1].line, 42);
    ck_assert_str_eq(stack_table_lost_module(table), "/gone/app");
    ck_assert_uint_eq(stack_table_frames(table, 2, &frames), 0);

    stack_table_restart(table);
    ck_assert_uint_eq(stack_table_frames(table, 0, &frames), 0);
    stack_table_free(table);
}

/* Code that never runs, in pieces of 64 bytes. Only the first has a name that covers it. */
__asm__(".pushsection kernels, \"ax\"\n"
        ".globl named_kernel\n .type named_kernel, %function\n"
        "named_kernel: .skip 64\n .size named_kernel, 64\n"
        ".skip 64\n"
        ".cfi_startproc\n .skip 32\n .cfi_undefined 3\n .skip 32\n .cfi_endproc\n"
        ".cfi_startproc\n .cfi_signal_frame\n .skip 64\n .cfi_endproc\n"
        ".cfi_startproc\n .cfi_personality 0x1b, named_kernel\n .cfi_lsda 0x1b, named_kernel\n"
        ".skip 64\n .cfi_endproc\n"
        ".skip 64\n"
        ".type sizeless_kernel, %function\n sizeless_kernel: .skip 64\n"
        ".popsection");
extern const char named_kernel[];
enum { KERNEL_SIZE = 64, KERNEL_COUNT = 7 };

static int take_bias(struct dl_phdr_info *module, size_t size, void *bias)
{
    (void)size;
    *(uintptr_t *)bias = module->dlpi_addr;
    return 1;
}

static void add_own_file(struct stack_table *table)
{
    static const char path[] = "/proc/self/exe";
    char texts[sizeof(build_id_text) + sizeof path];
    const int descriptor = open(path, O_RDONLY);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    build_id_of(elf, texts);
    elf_end(elf);
    close(descriptor);
    const size_t path_at = strlen(texts) + 1;
    memcpy(texts + path_at, path, sizeof path);
    ck_assert(add(table, (struct stack_record){.kind = STACK_MODULE}, texts, path_at + sizeof path));
}

LOOP_TEST(every_address_of_a_function_has_the_name_of_its_start, KERNEL_COUNT)
{
    uintptr_t bias = 0;
    dl_iterate_phdr(take_bias, &bias);
    const size_t start = (uintptr_t)named_kernel - bias + (size_t)iteration * KERNEL_SIZE;
    char name[32];
    snprintf(name, sizeof name, "exe+0x%zx", start);
    struct stack_table *table = stack_table_new();
    add_own_file(table);
    for (uint32_t i = 0; i < KERNEL_SIZE; i++) {
        const struct source_frame *frames;
        ck_assert(add(table, (struct stack_record){STACK_NATIVE, 0, CALLPATH_NONE, 0, start + i}, "", 0));
        ck_assert_uint_eq(stack_table_frames(table, i, &frames), 1);
        ck_assert_str_eq(frames->function, iteration ? name : "named_kernel");
        ck_assert_uint_eq(frames->place.address, start + i);
    }
    stack_table_free(table);
}

TEST(generated_code_is_one_function_wherever_it_lies)
{
    struct stack_table *table = stack_table_new();
    for (uint32_t i = 0; i < 2; i++) {
        const struct source_frame *frames;
        ck_assert(add(table, (struct stack_record){STACK_NATIVE, 0, CALLPATH_NONE, MODULE_NONE, 0x7f00 + i},
                      "", 0));
        ck_assert_uint_eq(stack_table_frames(table, i, &frames), 1);
        ck_assert_str_eq(frames->function, "(generated code)+0x0");
        ck_assert_ptr_null(frames->place.module);
    }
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

/* The addresses are all equal, close together, or spread over all 64 bits. */
LOOP_TEST(sorting_by_address_agrees_with_qsort, 12)
{
    static const uint64_t masks[] = {0, 0xff, 0xfff0, UINT64_MAX};
    static const size_t counts[] = {2, 3, 1000};
    static uint64_t ours[1000], theirs[1000];
    const size_t count = counts[iteration / 4];
    for (size_t i = 0; i < count; i++)
        ours[i] = theirs[i] = hash_mix(hash_mix(i + 1)) & masks[iteration % 4];
    sort_by_address(ours, count, sizeof *ours, compare_addresses);
    qsort(theirs, count, sizeof *theirs, compare_addresses);
    ck_assert_mem_eq(ours, theirs, count * sizeof *ours);
}
