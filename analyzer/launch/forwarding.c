#include "analyzer/launch/forwarding.h"

#include "analyzer/launch/launcher.h"
#include "analyzer/launch/process.h"
#include "analyzer/support/allocate.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

const char *export_list_value(const char *list, const char *separator, const char *name, size_t *length)
{
    for (const char *item = list; *item; item += strspn(item, separator)) {
        const char *found = assigned(item, name);
        if (found) {
            *length = strcspn(found, separator);
            return found;
        }
        item += strcspn(item, separator);
    }
    return NULL;
}

char *export_list_extend(const char *list, const char *separator, const word_list *settings)
{
    char *items = format_text("%s", list);
    struct text_buffer joined;
    text_buffer_open(&joined);
    for (char *rest = items; rest;) {
        const char *item = strsep(&rest, separator);
        if (*item && strcasecmp(item, "NONE") != 0 && !assigned(item, "LD_PRELOAD") &&
            !assigned(item, "TARRY_TRACE"))
            fprintf(joined.stream, "%s%s", item, separator);
    }
    TABLE_EACH (setting, settings)
        fprintf(joined.stream, "%s%.*s", setting == settings->at ? "" : separator,
                (int)strcspn(*setting, "="), *setting);
    free(items);
    return text_buffer_close(&joined);
}

char *open_mpi_env_list(const char *mpirun)
{
    word_list command = {0};
    words_add(&command, "sh");
    words_add(&command, "-c");
    /* Loading its components would take a quarter of a second. */
    words_add(&command, "OMPI_MCA_mca_base_component_path=/dev/null \"${0%%/*}/ompi_info\" --param mca base "
                        "--level 9 --parsable 2>/dev/null");
    char *path = find_program(mpirun), *line = NULL, *list = NULL;
    words_add(&command, "%s", path ? path : "");
    FILE *listing = tmpfile();
    if (listing && run_process(command.at, NULL, listing) == 0) {
        static const char key[] = ":" ENV_LIST_PARAMETER ":value:";
        size_t capacity = 0;
        for (rewind(listing); !list && getline(&line, &capacity, listing) >= 0;) {
            const char *value = strstr(line, key) ? strstr(line, key) + strlen(key) : "\n";
            const int is_quoted = *value == '"'; /* as one with a colon is */
            if (*value != '\n')
                list = format_text("%.*s", (int)strcspn(value, "\n") - 2 * is_quoted, value + is_quoted);
        }
    }
    if (listing)
        fclose(listing);
    free(line);
    free(path);
    words_free(&command);
    return list;
}

/* A script may yet unset or change the variable, so no other one is set in its place. */
void forward_through_srun(const word_list *wanted, word_list *settings)
{
    static const char *const names[] = {"SRUN_EXPORT_ENV", "SLURM_EXPORT_ENV"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *list = getenv(names[i]);
        if (!list || !*list || strcasecmp(list, "ALL") == 0)
            continue;
        char *extended = export_list_extend(list, SLURM_SEPARATOR, wanted);
        words_add(settings, "%s=%s", names[i], extended);
        free(extended);
    }
}

/* Its daemons on other hosts get the variables, and their ranks inherit them, as those of mpirun itself do.
 * Its list of variables would abort an mpirun that has -x. Only some launches go through a shell, so nothing
 * can be quoted. */
void forward_through_open_mpi(const word_list *wanted, word_list *settings)
{
    static const char *const agents[][2] = {{"OMPI_MCA_orte_launch_agent", "orted"},
                                            {"PRTE_MCA_prte_launch_agent", "prted"}};
    struct text_buffer joined;
    text_buffer_open(&joined);
    bool is_plain = true;
    TABLE_EACH (setting, wanted) {
        is_plain &= fnmatch("+([[:alnum:]_=/:.,+@%-])", *setting, FNM_EXTMATCH) == 0;
        fprintf(joined.stream, "%s ", *setting);
    }
    char *text = text_buffer_close(&joined);
    for (size_t i = 0; is_plain && i < sizeof agents / sizeof *agents; i++)
        words_add(settings, "%s=env %s%s", agents[i][0], text,
                  getenv(agents[i][0]) ? getenv(agents[i][0]) : agents[i][1]);
    free(text);
}
