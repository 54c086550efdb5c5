#include "recorder/mpi/bytes.h"

uint64_t bytes_of(MPI_Count count, MPI_Datatype type)
{
    MPI_Count size = 0;
    if (count <= 0 || type == MPI_DATATYPE_NULL || !type || PMPI_Type_size_x(type, &size) != MPI_SUCCESS)
        return 0;
    return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

uint64_t bytes_in_status(const MPI_Status *status)
{
    int count = 0;
    MPI_Count large_count = 0;
    PMPI_Get_count(status, MPI_BYTE, &count);
    if (count >= 0)
        return (uint64_t)count;
    PMPI_Get_elements_x(status, MPI_BYTE, &large_count);
    return large_count > 0 ? (uint64_t)large_count : 0;
}
