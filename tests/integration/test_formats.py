"""JSON, CSV and Cube, read back as their users' tools would."""
import csv
import io
import json
import struct
import tarfile
from xml.etree import ElementTree

import pytest
from harness import tarry
from results import hostile, sample, saved


def rows_of(result, *args):
    return list(csv.DictReader(io.StringIO(tarry("report", saved(result), "--format", "csv", *args).stdout)))


def total(rows, **wanted):
    return sum(float(row["seconds"]) for row in rows if wanted.items() <= row.items())


@pytest.mark.parametrize("result", [sample(), hostile()], ids=["plain", "hostile"])
def test_json_reads_back(result):
    assert json.loads(tarry("report", saved(result), "--format", "json").stdout) == result


@pytest.mark.parametrize("args", [[], ["--top", 1]])
def test_csv_adds_up_by_pattern_and_by_rank(args):
    rows = rows_of(sample(), *args)
    for pattern in sample()["patterns"]:
        for rank, seconds in enumerate(pattern["by_rank"]):
            assert total(rows, pattern=pattern["id"], rank=str(rank)) == pytest.approx(seconds)
    assert total(rows, metric="cause") == pytest.approx(3.0)
    assert total(rows, metric="profile", host="birch") == pytest.approx(4.0)


def test_csv_of_a_wide_run_names_its_bins():
    result = sample()
    result.update(ranks=7, bin_ranks=2)
    rows = rows_of(result, "--pattern", "late_sender")
    assert [(row["rank"], row["ranks"]) for row in rows[:3]] == [("2", "2"), ("4", "2"), ("6", "1")]
    assert {row["pattern"] for row in rows} == {"late_sender"}


def test_csv_holds_no_formula():
    cells = [cell for row in rows_of(hostile()) for cell in row.values()]
    assert any(cell.startswith("'=cmd") for cell in cells)
    assert not any(cell.startswith(tuple("=+-@")) or "\x1b" in cell for cell in cells)


class Cube:
    def __init__(self, result):
        tarry("report", saved(result), "--format", "cube", "-o", "run.cubex")
        with tarfile.open("run.cubex") as archive:
            self.files = {member.name: archive.extractfile(member).read() for member in archive}
        self.xml = ElementTree.fromstring(self.files["anchor.xml"])
        regions = {region.get("id"): region.findtext("name") for region in self.xml.iter("region")}
        self.calls = [(regions[node.get("calleeId")], node.get("line")) for node in self.xml.iter("cnode")]
        self.metrics = {metric.findtext("uniq_name"): metric for metric in self.xml.iter("metric")}
        self.ranks = [int(group.findtext("rank")) for group in self.xml.iter("locationgroup")]

    def values(self, name):
        """By (region, line), the seconds of each rank."""
        index, data = (self.files[f"{self.metrics[name].get('id')}.{kind}"] for kind in ("index", "data"))
        marker, order, version, sparse, count = struct.unpack_from("=11sIHBI", index)
        assert (marker, order, version, sparse, data[:10]) == (b"CUBEX.INDEX", 1, 0, 1, b"CUBEX.DATA")
        rows = struct.iter_unpack(f"={len(self.ranks)}d", data[10:])
        return {self.calls[call]: [seconds for _, seconds in sorted(zip(self.ranks, row))]
                for call, row in zip(struct.unpack(f"={count}I", index[22:]), rows, strict=True)}


def test_cube_has_the_three_trees_and_their_values():
    result = sample()
    result["hosts"]["by_rank"] = [0, 1, 0, 1]
    cube = Cube(result)
    assert cube.ranks == [0, 2, 1, 3]
    hosts = [node.findtext("name") for node in cube.xml.iter("systemtreenode")]
    assert hosts == ["machine", "alder", "birch"]
    assert [int(node.get("id")) for node in cube.xml.iter("cnode")] == list(range(len(cube.calls)))
    assert cube.metrics["mpi_latesender_wo"] in cube.metrics["mpi_latesender"]
    assert cube.metrics["mpi_latesender"] in cube.metrics["mpi"]
    assert cube.values("mpi_latesender") == {("MPI_Recv", "42"): [0, 0.5, 0.5, 0.5],
                                             ("MPI_Wait", "9"): [0, 0, 0.1, 0.2]}
    assert [sum(rank) for rank in zip(*cube.values("time").values())] == pytest.approx([2] * 4)
    assert cube.values("delay")["tally", None] == [0, 0, 0, 0.4]


def test_cube_keeps_hostile_names_as_text():
    assert any("</script><img" in name for name, _ in Cube(hostile()).calls)
