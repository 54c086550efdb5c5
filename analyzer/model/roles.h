/* What each name on a site's path stands for: the values of `roles`. */
#pragma once

#include "analyzer/model/result.h"
#include "common/openmp_names.h"

enum path_role {
    PATH_FUNCTION,
    PATH_TEAM,    /* a parallel region */
    PATH_RELEASE, /* of an OpenMP lock, or of a construct that is one */
    PATH_OPENMP   /* any other construct, call or state of that runtime */
};

enum path_role role_of_construct(enum construct construct);
/* Of the name `up` steps from the end of the path; PATH_FUNCTION beyond its start. */
enum path_role site_role(const struct saved_site *site, size_t up);
/* Says what the name at `index` of the path is. A path of functions alone gets no `roles`. */
void site_set_role(struct pool *pool, struct saved_site *site, size_t index, enum path_role role);

/* For a report without `openmp`, in which only the names tell. */
void derive_roles(struct saved_result *result);
