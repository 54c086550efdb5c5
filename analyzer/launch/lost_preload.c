#include "analyzer/launch/lost_preload.h"

#include "analyzer/support/allocate.h"
#include "analyzer/support/table.h"
#include "common/small_file.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LARGEST_SCRIPT = 1 << 20 };

#define WORD_START "(^|[^[:alnum:]_$])"

static const char drops[] =
    WORD_START "(LD_PRELOAD=|(setenv|unset|unsetenv|-u)[[:blank:]]+([[:alnum:]_]+[[:blank:]]+)*"
               "LD_PRELOAD|env[[:blank:]]+(-i?|--ignore-environment)[[:blank:]])";
static const char keeps[] = "[$][{]?LD_PRELOAD|libtarry";

static bool matches(const char *pattern, const char *line)
{
    regex_t expression;
    require_memory(regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB) == 0);
    const bool found = regexec(&expression, line, 0, NULL, 0) == 0;
    regfree(&expression);
    return found;
}

size_t line_that_drops_preload(const char *text)
{
    char *copy = format_text("%s", text), *rest = copy;
    size_t found = 0;
    for (size_t number = 1; rest && !found; number++) {
        const char *line = strsep(&rest, "\n");
        if (line[strspn(line, " \t")] != '#' && (strstr(line, "LD_PRELOAD") || strstr(line, "env")) &&
            matches(drops, line) && !matches(keeps, line))
            found = number;
    }
    free(copy);
    return found;
}

size_t script_drops_preload(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    char *text = allocate(LARGEST_SCRIPT, 1);
    const char *suffix = strrchr(path, '.');
    const bool is_script = read_small_file(path, text, LARGEST_SCRIPT) &&
                           (strncmp(text, "#!", 2) == 0 || (suffix && strcmp(suffix, ".sh") == 0));
    const size_t line = is_script ? line_that_drops_preload(text) : 0;
    free(text);
    return line;
}
