#include "analyzer/launch/job.h"

#include "analyzer/launch/forwarding.h"
#include "analyzer/support/allocate.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_option(const char *word)
{
    return word && word[0] == '-' && strcmp(word, "--") != 0;
}

static bool is_separator(const char *word)
{
    return !word || strcmp(word, ":") == 0;
}

/* Steps through the launcher's options, in every part of an "A : B" command line. */
struct cursor {
    char *const *at; /* the option */
    struct launcher_option option;
    size_t part;
};

static bool next_option(const struct job *job, struct cursor *cursor)
{
    if (job->launcher == LAUNCHER_NONE)
        return false;
    cursor->at = cursor->at ? cursor->at + cursor->option.words : job->words + job->options;
    for (; !is_option(*cursor->at); cursor->part++) {
        while (!is_separator(*cursor->at))
            cursor->at++;
        if (!*cursor->at++)
            return false;
    }
    cursor->option = launcher_read_option(job->launcher, cursor->at);
    return true;
}

static bool is_prefix_command(const char *word)
{
    static const char *const names[] = {"time",  "timeout", "env",     "nice",
                                        "nohup", "stdbuf",  "taskset", "salloc"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(basename(word), names[i]) == 0)
            return true;
    return false;
}

struct job job_parse(char *const *words)
{
    struct job job = {.words = words, .program = words[0]};
    do
        job.launcher = launcher_identify(words[job.options++]);
    while (job.launcher == LAUNCHER_NONE && words[job.options] && is_prefix_command(words[0]));
    if (job.launcher == LAUNCHER_NONE)
        return job;

    char *const *program = words + job.options;
    bool in_file = false;
    for (struct cursor cursor = {0}; next_option(&job, &cursor) && !cursor.part;) {
        program = cursor.at + cursor.option.words;
        in_file |= cursor.option.role == ROLE_APP_FILE;
    }
    program += *program && strcmp(*program, "--") == 0;
    job.program = in_file ? NULL : *program;
    return job;
}

static const char *separator_of(const struct launcher_option *list)
{
    return list->words == 3 ? OPEN_MPI_SEPARATOR : SLURM_SEPARATOR;
}

/* Replaces *value when the option sets this variable, and tells whether it did. */
static bool read_variable(char *const *at, const struct launcher_option *option, const char *name,
                          char **value)
{
    const char *found = NULL;
    size_t length = SIZE_MAX;
    if (option->role == ROLE_VARIABLE || option->role == ROLE_GLOBAL) {
        found = assigned(option->value, name);
        if (strcmp(option->value, name) == 0)
            found = option->words == 3 ? at[2] : getenv(name) ? getenv(name) : "";
    } else if (option->role == ROLE_EXPORT_LIST) {
        found = export_list_value(option->value, separator_of(option), name, &length);
    }
    if (found) {
        free(*value);
        *value = format_text("%.*s", (int)strnlen(found, length), found);
    }
    return found != NULL;
}

/* As one part of the job sees it. */
static char *part_variable(const struct job *job, size_t part, const char *name)
{
    const char *inherited = getenv(name);
    for (size_t i = 0; i < job->options; i++)
        inherited = assigned(job->words[i], name) ? assigned(job->words[i], name) : inherited;
    size_t length = SIZE_MAX;
    const char *listed =
        job->env_list ? export_list_value(job->env_list, OPEN_MPI_SEPARATOR, name, &length) : NULL;
    char *value = listed      ? format_text("%.*s", (int)length, listed)
                  : inherited ? format_text("%s", inherited)
                              : NULL;
    for (struct cursor cursor = {0}; next_option(job, &cursor);)
        if (cursor.part == part || cursor.option.role == ROLE_GLOBAL)
            read_variable(cursor.at, &cursor.option, name, &value);
    return value;
}

char *job_variable(const struct job *job, const char *name)
{
    return part_variable(job, 0, name);
}

static bool sets_variable(char *const *at, const struct launcher_option *option, const char *name)
{
    char *value = NULL;
    const bool sets = read_variable(at, option, name, &value);
    free(value);
    return sets;
}

/* The NAME=VALUE settings that make one part of the job record. */
static void list_settings(const struct job *job, size_t part, const char *preload, const char *folder,
                          word_list *settings)
{
    char *others = part_variable(job, part, "LD_PRELOAD");
    words_add(settings, "LD_PRELOAD=%s", preload);
    for (char *rest = others; rest;) {
        const char *library = strsep(&rest, ": ");
        if (!*library || strcmp(basename(library), "libtarry.so") == 0)
            continue;
        char *longer = format_text("%s:%s", *TABLE_LAST(settings), library);
        free(*TABLE_LAST(settings));
        *TABLE_LAST(settings) = longer;
    }
    free(others);
    words_add(settings, "TARRY_TRACE=%s", folder);
    if (!job->has_sanitizer)
        return;
    /* The recorder asks for this too, but a program's own default options replace that. */
    char *options = part_variable(job, part, "ASAN_OPTIONS");
    words_add(settings, "ASAN_OPTIONS=%s:verify_asan_link_order=0", options ? options : "");
    free(options);
}

static bool part_sets(const struct job *job, size_t part, const char *name)
{
    for (struct cursor cursor = {0}; next_option(job, &cursor);)
        if ((cursor.part == part || cursor.option.role == ROLE_GLOBAL) &&
            sets_variable(cursor.at, &cursor.option, name))
            return true;
    return false;
}

/* The settings of the environment that the command line does not override. */
static void list_inherited(const struct job *job, size_t part, word_list *settings)
{
    for (char **setting = environ; *setting; setting++) {
        if (strncmp(*setting, "TARRY_", strlen("TARRY_")) != 0 || !strchr(*setting, '=') ||
            assigned(*setting, "TARRY_TRACE"))
            continue;
        char *name = format_text("%.*s", (int)strcspn(*setting, "="), *setting);
        if (!part_sets(job, part, name))
            words_add(settings, "%s", *setting);
        free(name);
    }
}

static void add_as_options(enum launcher launcher, const word_list *settings, word_list *command)
{
    TABLE_EACH (setting, settings) {
        const int name_length = (int)strcspn(*setting, "=");
        if (launcher == LAUNCHER_OPEN_MPI) {
            words_add(command, "-x");
            words_add(command, "%s", *setting);
        } else {
            words_add(command, "-env");
            words_add(command, "%.*s", name_length, *setting);
            words_add(command, "%s", *setting + name_length + 1);
        }
    }
}

static bool has_list_option(const struct job *job)
{
    for (struct cursor cursor = {0}; next_option(job, &cursor);)
        if (cursor.option.role == ROLE_EXPORT_LIST)
            return true;
    return false;
}

/* Open MPI 4 refuses -x beside its list of variables. */
static bool takes_x(const struct job *job)
{
    return job->launcher == LAUNCHER_OPEN_MPI && !job->env_list && !has_list_option(job);
}

static bool takes_variable_options(const struct job *job)
{
    return job->program && (takes_x(job) || job->launcher == LAUNCHER_HYDRA);
}

static void add_list_option(const struct job *job, const char *list, const word_list *settings,
                            word_list *command)
{
    const bool is_slurm = job->launcher == LAUNCHER_SLURM;
    char *extended = export_list_extend(list, is_slurm ? SLURM_SEPARATOR : OPEN_MPI_SEPARATOR, settings);
    if (!is_slurm) {
        words_add(command, "--mca");
        words_add(command, ENV_LIST_PARAMETER);
    }
    words_add(command, "%s%s", is_slurm ? "--export=" : "", extended);
    free(extended);
}

/* Copies one part's options, with ours in place of the job's own, and returns the word after them. */
static char *const *record_options(const struct job *job, char *const *at, const word_list *settings,
                                   word_list *command)
{
    for (struct launcher_option option; is_option(*at); at += option.words) {
        option = launcher_read_option(job->launcher, at);
        if (option.role == ROLE_EXPORT_LIST)
            add_list_option(job, option.value, settings, command);
        else if (!sets_variable(at, &option, "LD_PRELOAD") && !sets_variable(at, &option, "TARRY_TRACE") &&
                 !(job->has_sanitizer && sets_variable(at, &option, "ASAN_OPTIONS")))
            words_copy(command, at, option.words);
    }
    if (takes_variable_options(job) || takes_x(job))
        add_as_options(job->launcher, settings, command);
    return at;
}

void job_recording(const struct job *job, const char *preload, const char *folder, word_list *command,
                   word_list *settings)
{
    words_copy(command, job->words, job->options);
    if (!takes_variable_options(job)) {
        word_list all = {0};
        list_settings(job, 0, preload, folder, settings);
        words_copy(&all, settings->at, settings->count);
        list_inherited(job, 0, &all);
        if (job->env_list && !has_list_option(job))
            add_list_option(job, job->env_list, &all, command);
        if (job->launcher != LAUNCHER_OPEN_MPI)
            forward_through_srun(&all, settings);
        if (job->launcher == LAUNCHER_NONE)
            forward_through_open_mpi(&all, settings);
        words_free(&all);
    }
    char *const *at = job->words + job->options;
    for (size_t part = 0; *at; part++) {
        if (job->launcher != LAUNCHER_NONE) {
            word_list own = {0};
            list_settings(job, part, preload, folder, &own);
            list_inherited(job, part, &own);
            at = record_options(job, at, &own, command);
            words_free(&own);
        }
        for (bool ended = false; *at && !ended; at++) {
            ended = is_separator(*at);
            words_copy(command, at, 1);
        }
    }
}

/* MPI may need what Open MPI's list sets, and srun without its list passes everything. */
static bool suits_analysis(const struct job *job, const struct cursor *cursor)
{
    const enum option_role role = cursor->option.role;
    return role != ROLE_SIZE && role != ROLE_JOB_ONLY &&
           (role != ROLE_EXPORT_LIST || job->launcher != LAUNCHER_SLURM) &&
           !sets_variable(cursor->at, &cursor->option, "LD_PRELOAD");
}

void job_launcher(const struct job *job, word_list *command)
{
    if (job->launcher == LAUNCHER_NONE || !job->program)
        return;
    words_copy(command, job->words + job->options - 1, 1);
    unsigned long size = 0;
    unsigned long first_size = 0;
    bool own_hosts = job->launcher == LAUNCHER_SLURM;
    for (struct cursor cursor = {0}; next_option(job, &cursor);) {
        /* Where each part has its own hosts, only those of the first are used. */
        own_hosts |= cursor.part && cursor.option.role == ROLE_HOSTS;
        if (cursor.option.role == ROLE_SIZE && !cursor.part)
            first_size = strtoul(cursor.option.value, NULL, 10);
        if (cursor.option.role == ROLE_SIZE)
            size += strtoul(cursor.option.value, NULL, 10);
        if (!cursor.part && suits_analysis(job, &cursor))
            words_copy(command, cursor.at, cursor.option.words);
    }
    size = own_hosts ? first_size : size;
    if (size) {
        words_add(command, "-n");
        words_add(command, "%lu", size);
    }
}
