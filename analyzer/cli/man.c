#include "analyzer/cli/help.h"

#include "analyzer/support/phrase.h"
#include "common/variables.h"

#include <ctype.h>

/* Writes one text line, with `newline` in place of each newline in the text. */
static void put_roff(FILE *out, const char *text, const char *newline)
{
    fputs("\\&", out);
    for (; *text; text++) {
        if (*text == '\n')
            fprintf(out, "%s\\&", newline);
        else if (*text == '\\')
            fputs("\\e", out);
        else if (*text == '\'')
            fputs("\\(aq", out);
        else if (*text == '-')
            fputs("\\-", out);
        else
            fputc(*text, out);
    }
    fputc('\n', out);
}

static void put_entry(FILE *out, const char *term, const char *text)
{
    fputs(".TP\n.B ", out);
    put_roff(out, term, " ");
    put_roff(out, text, " ");
}

static void put_title(FILE *out, const char *command, const char *summary)
{
    static const char date[] = __DATE__;
    fprintf(out, ".TH TARRY%s", *command ? "-" : "");
    for (const char *letter = command; *letter; letter++)
        fputc(toupper((unsigned char)*letter), out);
    fprintf(out, " 1 \"%.6s,%s\" \"Tarry " TARRY_VERSION "\"\n", date, &date[6]);
    fprintf(out, ".SH NAME\ntarry%s%s \\- %s\n", *command ? "-" : "", command, summary);
}

static void put_exit_status(FILE *out)
{
    fputs(".SH EXIT STATUS\n", out);
    put_entry(out, "0", "A result was written, with or without warnings.");
    put_entry(out, "1", "No result could be written.");
    put_entry(out, "2", "Wrong usage.");
    put_entry(out, "3", "The trace is incomplete under --strict, or a diff passed its threshold.");
}

void man_for_command(FILE *out, const struct command *command)
{
    put_title(out, command->name, command->summary);
    fprintf(out, ".SH SYNOPSIS\n%s.B tarry %s\n[OPTIONS] ", command->parallel ? "[mpirun \\-n M]\n" : "",
            command->name);
    put_roff(out, command->operands ? command->operands : "", " ");
    fputs(".SH DESCRIPTION\n", out);
    put_roff(out, command->description, "\n.PP\n");
    fputs(".SH OPTIONS\n", out);
    for (int i = 0; i < MAX_OPTIONS && command->options[i].name; i++) {
        const struct command_option *option = &command->options[i];
        char term[128];
        const int length = option->letter ? snprintf(term, sizeof term, "-%c, ", option->letter) : 0;
        snprintf(term + length, sizeof term - (size_t)length, "--%s%s%s", option->name,
                 option->value ? " " : "", option->value ? option->value : "");
        put_entry(out, term, option->help);
    }
    put_entry(out, "-h, --help", "show a short help");
    if (!command->wraps_command)
        put_exit_status(out);
    if (command->examples) {
        fputs(".SH EXAMPLES\n.nf\n", out);
        put_roff(out, command->examples, "\n");
        fputs(".fi\n", out);
    }
    fputs(".SH SEE ALSO\n.BR tarry (1)\n", out);
}

void man_overview(FILE *out, const struct command *const *commands)
{
    put_title(out, "", TARRY_SUMMARY);
    fputs(".SH SYNOPSIS\n", out);
    put_roff(out,
             "tarry run -- mpirun -n 4 ./app\nmpirun -n 4 -x LD_PRELOAD=libtarry.so ./app\n"
             "tarry COMMAND [OPTIONS] ...\ntarry --version",
             "\n.br\n");
    fputs(".SH DESCRIPTION\n", out);
    put_roff(
        out,
        "Preloaded into an unmodified MPI program, libtarry.so records it as an OTF2 trace. The tarry "
        "program replays that trace in parallel, and reports where ranks waited and which code made them.",
        " ");
    fputs(".SH COMMANDS\n", out);
    for (; *commands; commands++) {
        fprintf(out, ".TP\n.BR tarry-%s (1)\n", (*commands)->name);
        put_roff(out, (*commands)->summary, " ");
    }
    fputs(".SH ENVIRONMENT\n", out);
    for (const struct variable *variable = recorder_variables; variable->name; variable++)
        put_entry(out, variable->name, describe_variable(variable).text);
    put_entry(out, "NO_COLOR", "When set and not empty, reports have no colour, even on a terminal.");
    put_exit_status(out);
}
