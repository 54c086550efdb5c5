#include "analyzer/model/roles.h"

#include <string.h>

static const char *const role_names[] = {
    [PATH_FUNCTION] = "function", [PATH_TEAM] = "team", [PATH_RELEASE] = "release", [PATH_OPENMP] = "openmp"};

enum path_role role_of_construct(enum construct construct)
{
    if (construct == OMP_NONE)
        return PATH_FUNCTION;
    if (construct == OMP_PARALLEL)
        return PATH_TEAM;
    return construct > OMP_SET_LOCK && (construct - OMP_SET_LOCK) % 2 ? PATH_RELEASE : PATH_OPENMP;
}

enum path_role site_role(const struct saved_site *site, size_t up)
{
    if (site->roles.count != site->path.count || up >= site->roles.count)
        return PATH_FUNCTION;
    enum path_role role = PATH_OPENMP;
    while (role != PATH_FUNCTION && strcmp(role_names[role], site->roles.at[site->roles.count - 1 - up]) != 0)
        role--;
    return role;
}

void site_set_role(struct pool *pool, struct saved_site *site, size_t index, enum path_role role)
{
    if (role == PATH_FUNCTION)
        return;
    RESERVE(pool, PUT(site, roles), site->path.count);
    while (site->roles.count < site->path.count)
        site->roles.at[site->roles.count++] = role_names[PATH_FUNCTION];
    site->roles.at[index] = role_names[role];
}

static enum path_role role_by_name(const char *name)
{
#define NAME_OF_CONSTRUCT(id, text, role) [OMP_##id] = (text),
    static const char *const names[] = {OPENMP_CONSTRUCTS(NAME_OF_CONSTRUCT)};
    for (enum construct construct = OMP_NONE + 1; construct < CONSTRUCT_COUNT; construct++)
        if (strcmp(name, names[construct]) == 0)
            return role_of_construct(construct);
    return strcmp(name, "omp idle") == 0 ? PATH_OPENMP : PATH_FUNCTION;
}

static void derive_in_site(const struct shape *shape, void *record, void *pool)
{
    struct saved_site *site = record;
    if (shape == &shape_site || shape == &shape_code)
        EACH (name, &site->path)
            site_set_role(pool, site, name_index, role_by_name(*name));
}

void derive_roles(struct saved_result *result)
{
    record_walk(&shape_result, result, derive_in_site, result_pool(result));
}
