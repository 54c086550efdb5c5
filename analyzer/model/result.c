#include "analyzer/model/result.h"

#include "analyzer/model/json_writer.h"
#include "analyzer/model/roles.h"
#include "analyzer/model/whatif.h"
#include "analyzer/support/allocate.h"
#include "common/diagnostics.h"

#include <stdint.h>
#include <stdlib.h>

RESULT_RECORDS(DEFINE_RECORD)
WHATIF_RECORDS(DEFINE_RECORD)
const struct shape shape_code = {SHAPE_RECORD, sizeof(saved_code), .fields = fields_of_site,
                                 .needs_nothing = true};

struct owned_result {
    struct saved_result result;
    struct pool pool;
    json_t *tree; /* NULL unless it was read */
};

struct saved_result *result_new(void)
{
    return allocate(1, sizeof(struct owned_result));
}

struct pool *result_pool(struct saved_result *result)
{
    return &((struct owned_result *)result)->pool;
}

struct saved_result *result_read(json_t *tree, const char *file)
{
    struct saved_result *result = result_new();
    ((struct owned_result *)result)->tree = tree;
    struct misfit misfit = {0};
    const bool sound = record_read(&shape_result, result, tree, result_pool(result), &misfit);
    if (result->format > REPORT_FORMAT) {
        say("%s has format %g, which needs a newer Tarry", file, result->format);
    } else if (result->format != REPORT_FORMAT || !result->ranks || result->ranks > INT32_MAX) {
        say("%s is not a result of 'tarry analyze': it lacks the format or the ranks", file);
    } else if (!sound) {
        say("%s is damaged: %s is %s; 'tarry analyze' writes a new one", file, misfit.place.text + 1,
            misfit.wanted);
    } else {
        if (!result->has_openmp)
            derive_roles(result);
        return result;
    }
    result_free(result);
    return NULL;
}

json_t *result_tree(const struct saved_result *result)
{
    json_t *tree = ((const struct owned_result *)result)->tree;
    return tree ? json_incref(tree) : record_write(&shape_result, result);
}

void result_write(FILE *out, const struct saved_result *result)
{
    const json_t *tree = ((const struct owned_result *)result)->tree;
    if (tree)
        put_json(out, tree);
    else
        record_print(out, &shape_result, result);
}

void result_free(struct saved_result *result)
{
    if (!result)
        return;
    pool_free(result_pool(result));
    json_decref(((struct owned_result *)result)->tree);
    free(result);
}
