/* One known delay for each point-to-point and collective pattern. test_planted_waits.py has the expectations.
 */
#include "tests/programs/planted.h"

#include <poll.h>
#include <signal.h>
#include <sys/time.h>

static MPI_Comm pair, bridge, line, funnel;
static int value, values[4];

static void send_to(int peer)
{
    MPI_Send(&value, 1, MPI_INT, peer, 0, MPI_COMM_WORLD);
}

static void receive_from(int peer)
{
    MPI_Recv(&value, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void late_send(void)
{
    delay_on(1);
    if (rank == 1)
        send_to(2);
    if (rank == 2)
        receive_from(MPI_ANY_SOURCE);
}

static void late_persistent_send(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 3)
        MPI_Send_init(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    else if (rank == 0)
        MPI_Recv_init(&value, 1, MPI_INT, 3, 0, MPI_COMM_WORLD, &request);
    else
        return;
    delay_on(3);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

static void newer_message_first(void)
{
    delay_on(1);
    if (rank == 1 || rank == 2)
        send_to(0);
    for (int sender = 1; rank == 0 && sender <= 2; sender++)
        receive_from(sender);
}

static void late_receive(void)
{
    delay_on(0);
    if (rank == 0)
        receive_from(3);
    if (rank == 3)
        MPI_Ssend(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
}

static void probes(void)
{
    MPI_Message message;
    delay_on(0);
    if (rank == 0) {
        send_to(1);
        send_to(2);
    } else if (rank == 1) {
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        receive_from(0);
    } else if (rank == 2) {
        MPI_Mprobe(0, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(&value, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    }
}

static void barrier(void)
{
    delay_on(2);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void stall(int signal_number)
{
    (void)signal_number;
    poll(NULL, 0, DELAY_MS * 3 / 2);
}

/* A timer holds rank 1 inside the barrier while its partner arrives and leaves. MPICH needs rank 0 to go on.
 */
static void slow_barrier_exit(void)
{
    if (rank == 1) {
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = stall}, NULL);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = DELAY_MS * 250L}, NULL);
    }
    if (rank == 0)
        sleep_ms(DELAY_MS * 3 / 4);
    MPI_Barrier(pair);
}

static void allreduce(void)
{
    delay_on(3);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
}

static void slow_operator(void *in, void *in_out, int *count, MPI_Datatype *type)
{
    (void)in, (void)in_out, (void)count, (void)type;
    delay_on(1);
}

static void slow_reduction(void)
{
    MPI_Op op;
    MPI_Op_create(slow_operator, 1, &op);
    MPI_Allreduce(&value, values, 1, MPI_INT, op, pair);
    MPI_Op_free(&op);
}

static void broadcast(void)
{
    delay_on(1);
    MPI_Bcast(&value, 1, MPI_INT, 1, MPI_COMM_WORLD);
}

static void gather(void)
{
    delay_on(3);
    MPI_Gather(&value, 1, MPI_INT, values, 1, MPI_INT, 1, MPI_COMM_WORLD);
}

static void scan(void)
{
    delay_on(1);
    MPI_Scan(&value, values, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
}

static void started_allreduce(void)
{
    MPI_Request request;
    delay_on(0);
    MPI_Iallreduce(&value, values, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void started_duplicate(void)
{
    MPI_Request request;
    MPI_Comm copy;
    delay_on(2);
    MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&copy);
}

static void cartesian_neighbors(void)
{
    delay_on(0);
    MPI_Neighbor_allgather(&value, 1, MPI_INT, values, 1, MPI_INT, line);
}

static void graph_neighbors(void)
{
    delay_on(2);
    MPI_Neighbor_allgather(&value, 1, MPI_INT, values, 1, MPI_INT, funnel);
}

static void split(void)
{
    MPI_Comm part;
    delay_on(1);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &part);
    MPI_Comm_free(&part);
}

static void open_file(void)
{
    MPI_File file;
    const int mode = MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE;
    delay_on(3);
    REQUIRE(MPI_File_open(MPI_COMM_WORLD, "planted.dat", mode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    MPI_File_write_at_all(file, rank * (MPI_Offset)sizeof value, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void message_between_groups(void)
{
    delay_on(3);
    if (rank == 3)
        MPI_Send(&value, 1, MPI_INT, 0, 0, bridge);
    if (rank == 0)
        MPI_Recv(&value, 1, MPI_INT, 1, 0, bridge, MPI_STATUS_IGNORE);
}

static void broadcast_between_groups(void)
{
    const int roots[] = {MPI_PROC_NULL, MPI_ROOT, 1, 1};
    delay_on(1);
    MPI_Bcast(&value, 1, MPI_INT, roots[rank], bridge);
}

/* `pair` is ranks 0 and 1, or 2 and 3; `bridge` joins the pairs; in `funnel` everyone sends to rank 0. */
static void make_communicators(void)
{
    const int me = world_rank(), size = 4, periodic = 0, others[] = {1, 2, 3}, weights[] = {1, 1, 1}, hub = 0;
    MPI_Comm_split(MPI_COMM_WORLD, me / 2, me, &pair);
    MPI_Intercomm_create(pair, 0, MPI_COMM_WORLD, me < 2 ? 2 : 0, 9, &bridge);
    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &periodic, 0, &line);
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, me == hub ? 3 : 0, others, weights, me != hub, &hub,
                                   weights, MPI_INFO_NULL, 0, &funnel);
}

int main(int argc, char **argv)
{
    static void (*const scenarios[])(void) = {late_send,
                                              late_persistent_send,
                                              newer_message_first,
                                              late_receive,
                                              probes,
                                              barrier,
                                              slow_barrier_exit,
                                              allreduce,
                                              slow_reduction,
                                              broadcast,
                                              gather,
                                              scan,
                                              started_allreduce,
                                              started_duplicate,
                                              cartesian_neighbors,
                                              graph_neighbors,
                                              split,
                                              open_file,
                                              message_between_groups,
                                              broadcast_between_groups};
    MPI_Init(&argc, &argv);
    make_communicators();
    run_scenarios(scenarios, sizeof scenarios / sizeof *scenarios);
    delay_on(2);
    return MPI_Finalize();
}
