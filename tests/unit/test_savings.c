#include "analyzer/guidelines/savings.h"
#include "analyzer/model/queries.h"
#include "tests/unit/unit.h"

static json_t *use(const char *caller, const char *function, int bytes, int calls, double seconds)
{
    return json_pack("{s[ss] si si si sf}", "path", caller, function, "comm_size", 4, "bytes", bytes, "calls",
                     calls, "seconds", seconds);
}

static struct pool pool;
static struct saved_guidelines result;
static struct saved_result *report;

static void violate(const char *slower, int bytes, double seconds, double than_seconds)
{
    APPEND(&pool, &result.violations,
           (struct saved_check){.slower = slower,
                                .comm_size = 4,
                                .bytes = bytes,
                                .slower_seconds = seconds,
                                .than_seconds = than_seconds,
                                .ratio = seconds / than_seconds});
}

/* Takes the list. The run had 8 ranks. */
static void find_savings(json_t *uses)
{
    report = result_read(
        json_pack("{si si s{si} so}", "format", 1, "ranks", 8, "seconds", "wall", 0, "collective_use", uses),
        "run");
    add_savings(&pool, &result, report);
}

TEST(violations_rank_by_their_saving_and_alternatives_do_not_add_up)
{
    violate("MPI_Bcast", 8, 0.010, 0.001);
    violate("MPI_Allreduce", 64, 0.004, 0.003);
    violate("MPI_Allreduce", 64, 0.004, 0.002);
    find_savings(json_pack(
        "[oooo]", use("rare", "MPI_Allreduce", 64, 800, 4), use("often", "MPI_Allreduce", 64, 8000, 40),
        use("other_size", "MPI_Allreduce", 8, 8000, 40), use("once", "MPI_Bcast", 8, 8, 1)));
    const struct saved_check *violations = result.violations.at;
    /* Each rank made 1,100 of the calls, at 2 ms or 1 ms less. */
    ck_assert_double_eq_tol(violations[0].saving.saved_seconds, 2.2, 1e-9);
    ck_assert_double_eq_tol(violations[1].saving.saved_seconds, 1.1, 1e-9);
    ck_assert_double_eq_tol(violations[2].saving.saved_seconds, 0.009, 1e-9);
    ck_assert_double_eq_tol(result.trace.saved_seconds, 2.209, 1e-9);
    const struct saved_site_saving_list *sites = &violations[0].sites;
    ck_assert_uint_eq(sites->count, 2);
    ck_assert_str_eq(sites->at[0].code.path.at[0], "often");
    ck_assert_double_eq_tol(sites->at[0].saving.saved_seconds, 2, 1e-9);
    ck_assert_uint_eq(result.warnings.count, 0);
    result_free(report);
}

TEST(no_saving_exceeds_what_the_run_spent)
{
    violate("MPI_Allreduce", 64, 0.004, 0.001);
    find_savings(json_pack("[o]", use("main", "MPI_Allreduce", 64, 8000, 0.8)));
    ck_assert_double_eq_tol(result.violations.at[0].saving.saved_seconds, 0.075, 1e-9);
    ck_assert_uint_eq(result.warnings.count, 1);
    ck_assert_str_eq(result.warnings.at[0].id, "unlike_the_run");
    result_free(report);
}

TEST(names_of_every_binding_are_known)
{
    ck_assert_str_eq(operation_find("mpi_allreduce_")->native.name, "MPI_Allreduce");
    ck_assert_str_eq(operation_find("MPI_Reduce_scatter_c")->native.name, "MPI_Reduce_scatter");
    ck_assert_str_eq(operation_find("reduce_scatter_block")->native.name, "MPI_Reduce_scatter_block");
    ck_assert_ptr_null(operation_find("MPI_Gatherv"));
    ck_assert_ptr_null(operation_find(""));
}
