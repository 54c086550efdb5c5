#include "analyzer/support/interrupt.h"

#include "common/scratch.h"

#include <signal.h>
#include <stddef.h>
#include <unistd.h>

static const char *_Atomic temporary;

static void clean_up(int number)
{
    const char *path = temporary;
    if (path)
        unlink(path);
    scratch_remove();
    signal(number, SIG_DFL);
    raise(number);
}

void clean_up_on_interrupt(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ, SIGXCPU};
    struct sigaction action = {.sa_handler = clean_up}, before;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(numbers[i], &action, NULL);
}

void interrupt_set_temporary(const char *path)
{
    clean_up_on_interrupt();
    temporary = path;
}
