#include "analyzer/guidelines/savings.h"
#include "analyzer/model/queries.h"
#include "analyzer/support/json_tree.h"
#include "tests/unit/unit.h"

static json_t *use(const char *caller, const char *function, int bytes, int calls, double seconds)
{
    return json_pack("{s[ss] si si si sf}", "path", caller, function, "comm_size", 4, "bytes", bytes, "calls",
                     calls, "seconds", seconds);
}

static json_t *violation(const char *slower, int bytes, double seconds, double than_seconds)
{
    return json_pack("{ss si si sf sf sf}", "slower", slower, "comm_size", 4, "bytes", bytes,
                     "slower_seconds", seconds, "than_seconds", than_seconds, "ratio",
                     seconds / than_seconds);
}

/* Takes both lists. The run had 8 ranks. */
static json_t *savings_of(json_t *violations, json_t *uses)
{
    struct saved_result *report = result_read(
        json_pack("{si si s{si} so}", "format", 1, "ranks", 8, "seconds", "wall", 0, "collective_use", uses),
        "run");
    json_t *result = json_pack("{s[] so}", "warnings", "violations", violations);
    add_savings(result, report);
    result_free(report);
    return result;
}

static double saved_at(const json_t *list, size_t index)
{
    return field_number(json_array_get(list, index), "saved_seconds");
}

TEST(violations_rank_by_their_saving_and_alternatives_do_not_add_up)
{
    json_t *result = savings_of(
        json_pack("[ooo]", violation("MPI_Bcast", 8, 0.010, 0.001),
                  violation("MPI_Allreduce", 64, 0.004, 0.003), violation("MPI_Allreduce", 64, 0.004, 0.002)),
        json_pack("[oooo]", use("rare", "MPI_Allreduce", 64, 800, 4),
                  use("often", "MPI_Allreduce", 64, 8000, 40),
                  use("other_size", "MPI_Allreduce", 8, 8000, 40), use("once", "MPI_Bcast", 8, 8, 1)));
    const json_t *violations = field(result, "violations");
    /* Each rank made 1,100 of the calls, at 2 ms or 1 ms less. */
    ck_assert_double_eq_tol(saved_at(violations, 0), 2.2, 1e-9);
    ck_assert_double_eq_tol(saved_at(violations, 1), 1.1, 1e-9);
    ck_assert_double_eq_tol(saved_at(violations, 2), 0.009, 1e-9);
    ck_assert_double_eq_tol(field_number(field(result, "trace"), "saved_seconds"), 2.209, 1e-9);
    const json_t *sites = field(json_array_get(violations, 0), "sites");
    ck_assert_uint_eq(json_array_size(sites), 2);
    ck_assert_str_eq(value_text(json_array_get(field(json_array_get(sites, 0), "path"), 0)), "often");
    ck_assert_double_eq_tol(saved_at(sites, 0), 2, 1e-9);
    ck_assert_uint_eq(json_array_size(field(result, "warnings")), 0);
    json_decref(result);
}

TEST(no_saving_exceeds_what_the_run_spent)
{
    json_t *result = savings_of(json_pack("[o]", violation("MPI_Allreduce", 64, 0.004, 0.001)),
                                json_pack("[o]", use("main", "MPI_Allreduce", 64, 8000, 0.8)));
    ck_assert_double_eq_tol(saved_at(field(result, "violations"), 0), 0.075, 1e-9);
    ck_assert_ptr_nonnull(list_find(field(result, "warnings"), "id", "unlike_the_run"));
    json_decref(result);
}

TEST(names_of_every_binding_are_known)
{
    ck_assert_str_eq(operation_find("mpi_allreduce_")->native.name, "MPI_Allreduce");
    ck_assert_str_eq(operation_find("MPI_Reduce_scatter_c")->native.name, "MPI_Reduce_scatter");
    ck_assert_str_eq(operation_find("reduce_scatter_block")->native.name, "MPI_Reduce_scatter_block");
    ck_assert_ptr_null(operation_find("MPI_Gatherv"));
    ck_assert_ptr_null(operation_find(""));
}
