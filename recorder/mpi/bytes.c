#include "recorder/mpi/bytes.h"

static MPI_Count count_at(const struct blocks *blocks, int peer)
{
    if (blocks->form == ONE_COUNT || !blocks->counts)
        return blocks->count;
    return blocks->form == COUNTS ? ((const int *)blocks->counts)[peer]
                                  : ((const MPI_Count *)blocks->counts)[peer];
}

static uint64_t block(const struct blocks *blocks, int peer)
{
    return bytes_of(count_at(blocks, peer), blocks->has_types ? blocks->types[peer] : blocks->type);
}

static uint64_t all_blocks(const struct blocks *blocks, int peers)
{
    if (blocks->form == ONE_COUNT)
        return peers ? (uint64_t)peers * block(blocks, 0) : 0;
    uint64_t sum = 0;
    for (int peer = 0; peer < peers; peer++)
        sum += blocks->has_types ? block(blocks, peer) : (uint64_t)count_at(blocks, peer);
    return blocks->has_types ? sum : bytes_of((MPI_Count)sum, blocks->type);
}

static uint64_t moved_blocks(const struct blocks *blocks, int peers, bool in_place, int rank)
{
    return all_blocks(blocks, peers) - (in_place ? block(blocks, rank) : 0);
}

bool has_root(OTF2_CollectiveOp operation)
{
    return operation == OTF2_COLLECTIVE_OP_BCAST || operation == OTF2_COLLECTIVE_OP_REDUCE ||
           operation == OTF2_COLLECTIVE_OP_GATHER || operation == OTF2_COLLECTIVE_OP_GATHERV ||
           operation == OTF2_COLLECTIVE_OP_SCATTER || operation == OTF2_COLLECTIVE_OP_SCATTERV;
}

static struct traffic rooted_traffic(const struct collective *collective, int rank, int size, int remote_size)
{
    const bool spreads = collective->operation == OTF2_COLLECTIVE_OP_BCAST ||
                         collective->operation == OTF2_COLLECTIVE_OP_SCATTER ||
                         collective->operation == OTF2_COLLECTIVE_OP_SCATTERV;
    const bool is_root = collective->root == (remote_size ? MPI_ROOT : rank);
    const bool in_place = is_root && !remote_size && collective->in_place;
    const bool is_leaf = remote_size ? collective->root >= 0 : !in_place;
    const uint64_t at_root = is_root ? moved_blocks(spreads ? &collective->send : &collective->receive,
                                                    remote_size ? remote_size : size, in_place, rank)
                                     : 0;
    const uint64_t at_leaf = is_leaf ? block(spreads ? &collective->receive : &collective->send, 0) : 0;
    return spreads ? (struct traffic){at_root, at_leaf} : (struct traffic){at_leaf, at_root};
}

struct traffic collective_traffic(const struct collective *collective, int rank, int size, int remote_size)
{
    const struct blocks *send = &collective->send, *receive = &collective->receive;
    const int peers = remote_size ? remote_size : size;
    const bool in_place = collective->in_place;
    const uint64_t others = (uint64_t)(peers - in_place);
    uint64_t bytes;
    switch (collective->operation) {
    case OTF2_COLLECTIVE_OP_ALLREDUCE:
        bytes = others * block(receive, 0);
        return (struct traffic){bytes, bytes};
    case OTF2_COLLECTIVE_OP_ALLGATHER:
    case OTF2_COLLECTIVE_OP_ALLGATHERV:
        return (struct traffic){others * (in_place ? block(receive, rank) : block(send, 0)),
                                moved_blocks(receive, peers, in_place, rank)};
    case OTF2_COLLECTIVE_OP_ALLTOALL:
    case OTF2_COLLECTIVE_OP_ALLTOALLV:
    case OTF2_COLLECTIVE_OP_ALLTOALLW:
        bytes = moved_blocks(receive, peers, in_place, rank);
        return (struct traffic){in_place ? bytes : all_blocks(send, peers), bytes};
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
        return (struct traffic){moved_blocks(receive, size, in_place, rank), others * block(receive, rank)};
    case OTF2_COLLECTIVE_OP_SCAN:
    case OTF2_COLLECTIVE_OP_EXSCAN: {
        const int own = collective->operation == OTF2_COLLECTIVE_OP_SCAN && !in_place;
        bytes = block(receive, 0);
        return (struct traffic){(uint64_t)(size - rank - 1 + own) * bytes, (uint64_t)(rank + own) * bytes};
    }
    default:
        return has_root(collective->operation) ? rooted_traffic(collective, rank, size, remote_size)
                                               : (struct traffic){0};
    }
}

struct traffic neighbor_traffic(const struct collective *collective, int in_degree, int out_degree)
{
    return (struct traffic){all_blocks(&collective->send, out_degree),
                            all_blocks(&collective->receive, in_degree)};
}
