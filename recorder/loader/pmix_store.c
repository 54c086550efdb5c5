/* PMIx, as Open MPI and Slurm's pmix plug-in use it. The key goes in just before the MPI library commits its
 * own, with the PMIx library that it has chosen and set up, so Tarry needs only the header. */
#include "recorder/loader/key_store.h"

#include "recorder/base/interpose.h"
#include "recorder/settings.h"

#if HAS_PMIX

#include <limits.h>
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>

#define KEY "tarry.traced"

/* With less, a busy server's answer could be taken for a no on one side only. */
enum { MIN_PATIENCE = 2 };

static atomic_bool wanted;
static __typeof__(PMIx_Get) *get; /* once the key is in */

/* The MPI library may have loaded PMIx privately, or bring its own. */
static void *find_beside(const void *caller, const char *name)
{
    Dl_info info, own;
    const char *libraries[] = {dladdr(caller, &info) ? info.dli_fname : NULL, "libpmix.so.2"};
    dladdr(&wanted, &own);
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++) {
        void *library = libraries[i] ? dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD) : NULL;
        void *function = library ? dlsym(library, name) : NULL;
        if (function && dladdr(function, &info) && info.dli_fbase != own.dli_fbase)
            return function;
    }
    return dlsym(RTLD_NEXT, name);
}

EXPORTED pmix_status_t PMIx_Commit(void)
{
    const void *caller = __builtin_return_address(0);
    __typeof__(PMIx_Commit) *commit = (__typeof__(PMIx_Commit) *)find_beside(caller, "PMIx_Commit");
    if (!commit)
        return PMIX_ERR_NOT_SUPPORTED;
    __typeof__(PMIx_Put) *put =
        atomic_exchange(&wanted, false) ? (__typeof__(PMIx_Put) *)find_beside(commit, "PMIx_Put") : NULL;
    const pmix_key_t key = KEY;
    if (put && put(PMIX_GLOBAL, key, &(pmix_value_t){.type = PMIX_BOOL, .data.flag = true}) == PMIX_SUCCESS)
        get = (__typeof__(PMIx_Get) *)find_beside(commit, "PMIx_Get");
    return commit();
}

static void announce(void)
{
    wanted = true;
}

static bool has_announced(int rank)
{
    const char *own = setting_text("PMIX_RANK");
    return get && setting_text("PMIX_NAMESPACE") && own && strtol(own, NULL, 10) == rank;
}

static bool is_traced(int rank, double patience)
{
    const pmix_key_t key = KEY;
    pmix_proc_t peer = {.rank = (pmix_rank_t)rank};
    snprintf(peer.nspace, sizeof peer.nspace, "%s", setting_text("PMIX_NAMESPACE"));
    const int seconds = patience < MIN_PATIENCE ? MIN_PATIENCE : patience < INT_MAX ? (int)patience : INT_MAX;
    const pmix_info_t limit = {.key = PMIX_TIMEOUT, .value = {.type = PMIX_INT, .data.integer = seconds}};
    pmix_value_t *value = NULL;
    const bool found = get(&peer, key, &limit, 1, &value) == PMIX_SUCCESS;
    if (found)
        free(value);
    return found;
}

const struct key_store pmix_store = {announce, has_announced, is_traced};

#else

const struct key_store pmix_store = {0};

#endif
