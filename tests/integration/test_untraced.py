"""The MPI installation itself: when this fails, the other failures are not Tarry's."""
import pytest

from harness import mpirun


@pytest.mark.mpich
def test_the_launcher_runs_more_ranks_than_cores():
    assert mpirun(4, "ring", 5).stdout == "hops 20\n"
