#include "analyzer/launch/launcher.h"

#include "analyzer/launch/process.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct known_options {
    enum option_role role;
    size_t values;
    const char *names; /* without dashes, each followed by a space */
};

/* An option that is missing here is taken to have a value unless the next word is a program. So these lists
 * need only the options with a role, and those whose value may be a program's name, such as "--map-by node".
 */
static const struct known_options mpirun_options[] = {
    {ROLE_SIZE, 1, "n np c "},
    {ROLE_HOSTS, 1, "H host hosts hostfile machinefile "},
    {ROLE_VARIABLE, 1, "x "},
    {ROLE_VARIABLE, 2, "env "},
    {ROLE_GLOBAL, 2, "genv "},
    {ROLE_APP_FILE, 1, "app configfile "},
    {ROLE_JOB_ONLY, 0,
     "tag-output timestamp-output xml merge-stderr-to-stdout l prepend-rank s preload-binary "},
    {ROLE_JOB_ONLY, 1,
     "output-filename output xml-file xterm stdin timeout wdir wd outfile-pattern errfile-pattern outfile "
     "errfile "
     "prepend-pattern report-pid preload-files "},
    {ROLE_JOB_ONLY, 1, "gwdir gtool output-directory report-uri "},
    {ROLE_PLAIN, 2, "mca gmca omca gomca prtemca pmixmca gpmixmca prepend-env append-env "},
    {ROLE_PLAIN, 1,
     "tmpdir gpath localhost personality pset dvm display runtime-options set-env unset-env amca "},
    {ROLE_PLAIN, 0, "pmi-port noprefix enable-recovery continuous display-allocation debug-daemons "},
    {ROLE_PLAIN, 1,
     "f default-hostfile rankfile rf map-by rank-by bind-to N npernode ppn "
     "perhost npersocket prefix path launch-agent launcher launcher-exec bootstrap bootstrap-exec rmk iface "
     "envlist genvlist tune am membind "},
    {ROLE_PLAIN, 0,
     "oversubscribe nooversubscribe allow-run-as-root use-hwthread-cpus report-bindings display-map q quiet "
     "v "
     "verbose nolocal pernode bynode byslot envall genvall envnone genvnone "},
    {0},
};

static const struct known_options srun_options[] = {
    {ROLE_SIZE, 1, "n ntasks "},
    {ROLE_EXPORT_LIST, 1, "export "},
    {ROLE_APP_FILE, 0, "multi-prog "},
    {ROLE_JOB_ONLY, 0, "l label pty bcast "},
    {ROLE_JOB_ONLY, 1, "o output e error i input D chdir prolog epilog task-prolog task-epilog "},
    {ROLE_PLAIN, 1,
     "A account C constraint c cpus-per-task J job-name m distribution N nodes p partition q qos t time w "
     "nodelist x exclude G gpus gres mpi cpu-bind mem-bind hint reservation comment ntasks-per-node mem "},
    {ROLE_PLAIN, 1, "container container-image container-name M clusters network wckey "},
    {ROLE_PLAIN, 0,
     "exclusive overlap exact O overcommit s oversubscribe u unbuffered v verbose Q quiet K k "},
    {ROLE_PLAIN, 0,
     "kill-on-bad-exit no-kill contiguous X disable-status E preserve-env spread-job quit-on-interrupt "},
    {0},
};

static enum launcher identify_mpirun(const char *command)
{
    char *path = find_program(command);
    char *real = path ? realpath(path, NULL) : NULL;
    const char *name = real ? real : command;
    enum launcher launcher = LAUNCHER_OTHER;
    if (strstr(basename(name), "hydra") || strstr(name, "mpich") || strstr(name, "mvapich") ||
        strstr(name, "/intel/"))
        launcher = LAUNCHER_HYDRA;
    if (strstr(name, "orterun") || strstr(name, "prterun") || strstr(name, "openmpi"))
        launcher = LAUNCHER_OPEN_MPI;
    if (launcher == LAUNCHER_OTHER && real) {
        /* Open MPI 5's mpirun is a program of its own. */
        char sibling[4096];
        snprintf(sibling, sizeof sibling, "%.*sompi_info", (int)(basename(real) - real), real);
        launcher = access(sibling, X_OK) == 0 ? LAUNCHER_OPEN_MPI : LAUNCHER_OTHER;
    }
    free(path);
    free(real);
    return launcher;
}

enum launcher launcher_identify(const char *command)
{
    const char *name = basename(command);
    const size_t stem = strcspn(name, ".");
    if (strcmp(name, "srun") == 0)
        return LAUNCHER_SLURM;
    if (strcmp(name, "orterun") == 0 || strcmp(name, "prterun") == 0)
        return LAUNCHER_OPEN_MPI;
    if ((stem == strlen("mpirun") && strncmp(name, "mpirun", stem) == 0) ||
        (stem == strlen("mpiexec") && strncmp(name, "mpiexec", stem) == 0))
        return identify_mpirun(command);
    return LAUNCHER_NONE;
}

static const struct known_options *find_option(enum launcher launcher, const char *name, size_t length)
{
    const struct known_options *known = launcher == LAUNCHER_SLURM ? srun_options : mpirun_options;
    for (; known->names; known++)
        for (const char *at = known->names; *at; at = strchr(at, ' ') + 1)
            if (strncmp(at, name, length) == 0 && at[length] == ' ')
                return known;
    return NULL;
}

static bool looks_like_value(const char *word)
{
    if (!word || *word == '-' || strcmp(word, ":") == 0)
        return false;
    char *program = find_program(word);
    const bool found = program || is_executable(word);
    free(program);
    return !found;
}

struct launcher_option launcher_read_option(enum launcher launcher, char *const *words)
{
    const char *name = words[0] + strspn(words[0], "-");
    size_t length = strcspn(name, "=");
    const char *attached = name[length] ? name + length + 1 : NULL;
    if (launcher == LAUNCHER_SLURM && name == words[0] + 1 && strlen(name) > 1) { /* -n4 */
        length = 1;
        attached = name + 1;
    }
    const struct known_options *known = find_option(launcher, name, length);
    struct launcher_option option = {known ? known->role : ROLE_PLAIN, 1, attached ? attached : ""};
    size_t values = known ? known->values : length && looks_like_value(words[1]);
    if (attached)
        return option;
    if (values == 2 && option.role != ROLE_PLAIN && words[1] && strchr(words[1], '=')) /* -env NAME=VALUE */
        values = 1;
    while (option.words <= values && words[option.words])
        option.words++;
    option.value = option.words > 1 ? words[1] : "";
    if (option.words == 3 && option.role == ROLE_PLAIN && strcmp(option.value, ENV_LIST_PARAMETER) == 0)
        return (struct launcher_option){ROLE_EXPORT_LIST, option.words, words[2]};
    return option;
}
