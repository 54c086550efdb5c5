#include "analyzer/launch/lost_preload.h"
#include "tests/unit/unit.h"

#include "analyzer/launch/job.h"
#include "analyzer/support/allocate.h"

#include <stdlib.h>
#include <string.h>

#define OURS "-x LD_PRELOAD=/t/libtarry.so -x TARRY_TRACE=/out"
#define IN_ENVIRONMENT "LD_PRELOAD=/t/libtarry.so TARRY_TRACE=/out"
#define WITH_A "LD_PRELOAD=/t/libtarry.so:a.so TARRY_TRACE=/out"

static const struct {
    const char *setting; /* in the environment */
    const char *line, *program, *recording, *launcher;
} cases[] = {
    {NULL, "orterun -np 4 ./app -n 9", "./app", "orterun -np 4 " OURS " ./app -n 9", "orterun -n 4"},
    {NULL, "orterun --map-by sh --mca pml sh --new-flag sh x", "sh",
     "orterun --map-by sh --mca pml sh --new-flag " OURS " sh x",
     "orterun --map-by sh --mca pml sh --new-flag"},
    {NULL, "orterun --new-option 7 --tag-output -n 2 -- app", "app",
     "orterun --new-option 7 --tag-output -n 2 " OURS " -- app", "orterun --new-option 7 -n 2"},
    {"LD_PRELOAD=a.so /old/libtarry.so", "orterun -n 1 ocean : -x LD_PRELOAD=b.so -n 2 air", "ocean",
     "orterun -n 1 -x LD_PRELOAD=/t/libtarry.so:a.so -x TARRY_TRACE=/out ocean : "
     "-n 2 -x LD_PRELOAD=/t/libtarry.so:b.so -x TARRY_TRACE=/out air",
     "orterun -n 3"},
    {NULL, "orterun -H a -n 1 ocean : -H b -n 2 air", "ocean",
     "orterun -H a -n 1 " OURS " ocean : -H b -n 2 " OURS " air", "orterun -H a -n 1"},
    {"TARRY_WINDOW=1:2", "orterun app", "app", "orterun " OURS " -x TARRY_WINDOW=1:2 app", "orterun"},
    {"TARRY_WINDOW=1:2", "orterun -x TARRY_WINDOW=3:4 app", "app", "orterun -x TARRY_WINDOW=3:4 " OURS " app",
     "orterun -x TARRY_WINDOW=3:4"},
    {NULL, "timeout 60 orterun -n 2 app", "app", "timeout 60 orterun -n 2 " OURS " app", "orterun -n 2"},
    {NULL, "orterun --app parts", NULL,
     "LD_PRELOAD=/t/libtarry.so TARRY_TRACE=/out orterun --app parts " OURS, ""},
    {NULL, "/none/mpiexec.hydra -genv LD_PRELOAD a.so -ppn 2 -n 8 app", "app",
     "/none/mpiexec.hydra -ppn 2 -n 8 -env LD_PRELOAD /t/libtarry.so:a.so -env TARRY_TRACE /out app",
     "/none/mpiexec.hydra -ppn 2 -n 8"},
    {NULL, "srun -N2 -n64 -J sh --mpi=pmix -o job.out -l app", "app",
     "LD_PRELOAD=/t/libtarry.so TARRY_TRACE=/out srun -N2 -n64 -J sh --mpi=pmix -o job.out -l app",
     "srun -N2 -J sh --mpi=pmix -n 64"},
    {NULL, "srun --ntasks=8 --export=A=1,LD_PRELOAD=a.so app", "app",
     "LD_PRELOAD=/t/libtarry.so:a.so TARRY_TRACE=/out srun --ntasks=8 --export=A=1,LD_PRELOAD,TARRY_TRACE "
     "app",
     "srun -n 8"},
    {NULL, "srun --export NONE app", "app",
     "LD_PRELOAD=/t/libtarry.so TARRY_TRACE=/out srun --export=LD_PRELOAD,TARRY_TRACE app", "srun"},
    {"LD_PRELOAD=a.so", "./job.sh -n 4 : x", "./job.sh",
     WITH_A " 'OMPI_MCA_orte_launch_agent=env " WITH_A " orted' 'PRTE_MCA_prte_launch_agent=env " WITH_A
            " prted' ./job.sh -n 4 : x",
     ""},
    {"TARRY_FILTER=my filter", "./job.sh", "./job.sh", IN_ENVIRONMENT " ./job.sh", ""},
    {NULL, "orterun --tmpdir /tmp --new-option /tmp app", "app",
     "orterun --tmpdir /tmp --new-option /tmp " OURS " app", "orterun --tmpdir /tmp --new-option /tmp"},
    {NULL, "/none/mpiexec.hydra -gwdir /tmp app", "app",
     "/none/mpiexec.hydra -gwdir /tmp -env LD_PRELOAD /t/libtarry.so -env TARRY_TRACE /out app",
     "/none/mpiexec.hydra"},
    {NULL, "srun --container /tmp --bcast app", "app", IN_ENVIRONMENT " srun --container /tmp --bcast app",
     "srun --container /tmp"},
    {NULL, "prterun --omca btl sh app", "app", "prterun --omca btl sh " OURS " app", "prterun --omca btl sh"},
    {NULL, "orterun -mca mca_base_env_list A=1,2;LD_PRELOAD=a.so app", "app",
     WITH_A " orterun --mca mca_base_env_list 'A=1,2;LD_PRELOAD;TARRY_TRACE' app", "orterun"},
    {"SLURM_EXPORT_ENV=NONE", "srun app", "app",
     IN_ENVIRONMENT " SLURM_EXPORT_ENV=LD_PRELOAD,TARRY_TRACE srun app", "srun"},
    {"SRUN_EXPORT_ENV=A", "srun app", "app",
     IN_ENVIRONMENT " SRUN_EXPORT_ENV=A,LD_PRELOAD,TARRY_TRACE srun app", "srun"},
    {"SLURM_EXPORT_ENV=ALL", "srun app", "app", IN_ENVIRONMENT " srun app", "srun"},
    {NULL, "orterun -n", NULL, "LD_PRELOAD=/t/libtarry.so TARRY_TRACE=/out orterun -n " OURS, ""},
};

static void expect_words(word_list *words, const char *expected)
{
    struct text_buffer buffer;
    text_buffer_open(&buffer);
    words_print(buffer.stream, words);
    char *text = text_buffer_close(&buffer);
    ck_assert_str_eq(text, expected);
    free(text);
    words_free(words);
}

LOOP_TEST(a_command_line_is_rewritten_to_record_and_to_analyze, LENGTH_OF(cases))
{
    static char setting[64];
    clearenv();
    setenv("PATH", "/usr/bin:/bin", 1);
    if (cases[iteration].setting) {
        snprintf(setting, sizeof setting, "%s", cases[iteration].setting);
        putenv(setting);
    }
    char line[256];
    char *words[32] = {0};
    snprintf(line, sizeof line, "%s", cases[iteration].line);
    char **word = words;
    for (char *rest = line; rest;)
        *word++ = strsep(&rest, " ");

    const struct job job = job_parse(words);
    ck_assert_pstr_eq(job.program, cases[iteration].program);
    word_list command = {0};
    word_list whole = {0};
    job_recording(&job, "/t/libtarry.so", "/out", &command, &whole);
    TABLE_EACH (part, &command)
        words_add(&whole, "%s", *part);
    words_free(&command);
    expect_words(&whole, cases[iteration].recording);
    job_launcher(&job, &command);
    expect_words(&command, cases[iteration].launcher);
}

static const struct {
    const char *script;
    size_t line;
} scripts[] = {
    {"#!/bin/sh\nexport LD_PRELOAD=/opt/libjemalloc.so\nexec \"$@\"", 2},
    {"unset OTHER LD_PRELOAD", 1},
    {"\n\nexec env -u LD_PRELOAD ./app", 3},
    {"env -i ./app", 1},
    {"export LD_PRELOAD=\"${LD_PRELOAD}:/opt/libjemalloc.so\"", 0},
    {"  # LD_PRELOAD=old.so\nMY_LD_PRELOAD=1 env A=1 ./app", 0},
};

LOOP_TEST(a_script_that_drops_the_preload_is_found_out, LENGTH_OF(scripts))
{
    ck_assert_uint_eq(line_that_drops_preload(scripts[iteration].script), scripts[iteration].line);
}
