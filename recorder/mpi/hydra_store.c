/* Hydra, the launcher of the MPICH family. It speaks PMI-1, a line for a line, on a socket that is quiet
 * before and after MPI_Init. Other launchers with such a socket do not let a second client start on it. */
#include "recorder/loader/key_store.h"

#include "recorder/settings.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { LINE_SIZE = 1024, NAME_SIZE = 257 };

static int launcher = -1;
static char answer[LINE_SIZE], store_name[NAME_SIZE];
static long announced_rank = -1;

/* True when the answer has these words. */
__attribute__((format(printf, 2, 3))) static bool ask(const char *success, const char *format, ...)
{
    char request[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(request, sizeof request, format, arguments);
    va_end(arguments);
    ssize_t step;
    while ((step = send(launcher, request, (size_t)length, MSG_NOSIGNAL)) < 0 && errno == EINTR)
        continue;
    if (step != length)
        return false;
    size_t got = 0;
    while (!got || answer[got - 1] != '\n') {
        step = got + 1 < sizeof answer ? recv(launcher, answer + got, 1, 0) : 0;
        if (step == 0 || (step < 0 && errno != EINTR))
            return false;
        got += step > 0;
    }
    answer[got] = '\0';
    return strstr(answer, success);
}

static void announce_once(void)
{
    const char *descriptor = setting_text("PMI_FD"), *rank = setting_text("PMI_RANK");
    if (!descriptor || !rank || !setting_text("HYDI_CONTROL_FD"))
        return;
    launcher = (int)strtol(descriptor, NULL, 10);
    if (ask("rc=0", "cmd=init pmi_version=1 pmi_subversion=1\n") &&
        ask(" kvsname=", "cmd=get_my_kvsname\n") &&
        sscanf(strstr(answer, " kvsname="), " kvsname=%256s", store_name) == 1 &&
        ask("rc=0", "cmd=put kvsname=%s key=tarry-%ld value=1\n", store_name, strtol(rank, NULL, 10)))
        announced_rank = strtol(rank, NULL, 10);
}

/* Afterwards the socket is the library's, and the key stays. */
static void announce(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, announce_once);
}

static bool has_announced(int rank)
{
    return announced_rank == rank;
}

static bool is_traced(int rank, double patience)
{
    (void)patience;
    return ask("rc=0", "cmd=get kvsname=%s key=tarry-%d\n", store_name, rank);
}

const struct key_store hydra_store = {announce, has_announced, is_traced};
