#include "common/symbols/demangle.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <libiberty/demangle.h>

#define FORTRAN_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

/* Cuts symbol versions, and the marks of a compiler's copies of one function. Outlined OpenMP regions
 * ("main._omp_fn.0") are functions of their own, and keep theirs. */
static void cut_suffix(char *name)
{
    name[strcspn(name, "@")] = '\0';
    char *dot = strchr(name, '.');
    if (dot && dot != name && !strstr(dot, "omp_"))
        *dot = '\0';
}

static void cut_abi_tags(char *name)
{
    for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
}

/* For PREFIX module SEPARATOR procedure; NULL if the name has another form. */
static char *module_procedure(const char *name, const char *prefix, const char *separator)
{
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return NULL;
    const char *module = name + strlen(prefix);
    const char *end = strstr(module, separator);
    char *joined = NULL;
    if (!end || end == module ||
        asprintf(&joined, "%.*s::%s", (int)(end - module), module, end + strlen(separator)) < 0)
        return NULL;
    return joined;
}

static bool is_fortran_external(const char *name)
{
    const size_t length = strlen(name);
    return length > 1 && name[0] != '_' && name[length - 1] == '_' && strspn(name, FORTRAN_LETTERS) == length;
}

static char *demangle_fortran(char *name)
{
    if (is_fortran_external(name)) {
        name[strlen(name) - 1] = '\0';
        return module_procedure(name, "", "_mp_"); /* Intel */
    }
    char *gnu = module_procedure(name, "__", "_MOD_");
    return gnu ? gnu : module_procedure(name, "_QM", "P"); /* Flang */
}

char *demangle(const char *symbol)
{
    char *name = strdup(symbol);
    if (!name)
        return NULL;
    cut_suffix(name);
    char *readable = cplus_demangle_v3(name, DMGL_NO_OPTS);
    if (readable)
        cut_abi_tags(readable);
    else
        readable = demangle_fortran(name);
    if (!readable)
        return name;
    const char *outlined = strstr(name, "._omp_fn.");
    char *whole = NULL;
    if (outlined && !strstr(readable, outlined) && asprintf(&whole, "%s%s", readable, outlined) >= 0) {
        free(readable);
        readable = whole;
    }
    free(name);
    return readable;
}
