#include "analyzer/commands/commands.h"

#include "analyzer/support/suggest.h"
#include "common/diagnostics.h"

#include <string.h>

#define COMMAND_ADDRESS(name) &name##_command,
const struct command *const commands[] = {COMMANDS(COMMAND_ADDRESS) NULL};

const struct command *command_find(const char *name)
{
    struct suggestion suggestion = {.typed = name};
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
        suggestion_offer(&suggestion, (*command)->name);
    }
    suggestion_offer(&suggestion, "--help");
    suggestion_offer(&suggestion, "--version");
    const char *kind = *name == '-' ? "option" : "command";
    if (suggestion.best)
        say("unknown %s '%s'; did you mean '%s'?", kind, name, suggestion.best);
    else
        say("unknown %s '%s' (see 'tarry --help')", kind, name);
    return NULL;
}
