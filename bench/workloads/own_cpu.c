/* Preloaded into the analyzer: each process adds a line to the file `own_cpu` with the CPU seconds that it
 * spent outside MPI. With more processes than cores, the time inside is mostly spinning. */
#include <mpi.h>
#include <stdio.h>
#include <time.h>

static double inside;

static double cpu_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

#define TIMED(name, parameters, arguments)        \
    int MPI_##name parameters                     \
    {                                             \
        inside -= cpu_seconds();                  \
        const int result = PMPI_##name arguments; \
        inside += cpu_seconds();                  \
        return result;                            \
    }

// clang-format off
TIMED(Init, (int *argc, char ***argv), (argc, argv))
TIMED(Isend, (const void *bytes, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request *request),
      (bytes, count, type, to, tag, comm, request))
TIMED(Irecv, (void *bytes, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Request *request),
      (bytes, count, type, from, tag, comm, request))
TIMED(Wait, (MPI_Request *request, MPI_Status *status), (request, status))
TIMED(Allreduce, (const void *in, void *out, int count, MPI_Datatype type, MPI_Op operation, MPI_Comm comm),
      (in, out, count, type, operation, comm))
TIMED(Alltoall, (const void *in, int sent, MPI_Datatype in_type, void *out, int received, MPI_Datatype out_type, MPI_Comm comm),
      (in, sent, in_type, out, received, out_type, comm))
// clang-format on

int MPI_Finalize(void)
{
    FILE *log = fopen("own_cpu", "a");
    if (log) {
        fprintf(log, "%.6f\n", cpu_seconds() - inside);
        fclose(log);
    }
    return PMPI_Finalize();
}
