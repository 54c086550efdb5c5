"""The seeded list of runs for the diagnosis row, and what makes a report on one right."""
import random
import re
from dataclasses import dataclass
from typing import Any, Mapping, Sequence

from faulty_programs import PLACES, Place

Finding = Mapping[str, Any]

BUSY_NEIGHBOUR = Place("neighbour", None, "preempted")
SINGLES, NEIGHBOURS, PAIRS = 15, 3, 4  # per language
CLEAN_RUNS = 20


@dataclass(frozen=True)
class Fault:
    place: Place
    rank: int
    size: float  # as a share of a step
    every: int
    first: int

    def argument(self) -> str:
        return f"{self.place.name} {self.rank} {self.size} {self.every} {self.first}"

    def __str__(self) -> str:
        steps = "every step" if self.every == 1 else f"1 of {self.every} steps"
        return (f"{self.place.reason} in {self.place.function or 'no function'} on rank {self.rank} "
                f"({self.place.name}, +{self.size:.0%} in {steps})")

    def is_found_by(self, finding: Finding) -> bool:
        function = finding.get("function")
        unqualified = re.split(r"::|\.", function)[-1] if function else None
        return (finding.get("ranks"), unqualified, finding.get("reason")) == (
            [self.rank], self.place.function, self.place.reason)


@dataclass(frozen=True)
class Case:
    language: str
    faults: tuple[Fault, ...]

    def is_right(self, findings: Sequence[Finding]) -> bool:
        if not self.faults:
            return not any("function" in finding for finding in findings)
        top = findings[:len(self.faults)]
        return all(any(map(fault.is_found_by, top)) for fault in self.faults)


def draw_size(chance: random.Random) -> float:
    return chance.randint(25, 70) / 100


def draw_single(chance: random.Random, place: Place) -> Fault:
    every = chance.choice((1, 1, 2, 3))
    return Fault(place, chance.randrange(2), draw_size(chance), every, chance.randrange(every))


def draw_pair(chance: random.Random, places: list[Place], on_one_rank: bool) -> tuple[Fault, Fault]:
    one = chance.choice(places)
    other = chance.choice([place for place in places if place.function != one.function])
    if on_one_rank:
        first, every = draw_single(chance, one), chance.choice((1, 2))
        return first, Fault(other, first.rank, draw_size(chance), every, chance.randrange(every))
    # In the same step, faults on both ranks would hide each other.
    return Fault(one, 0, draw_size(chance), 2, 0), Fault(other, 1, draw_size(chance), 2, 1)


def draw_cases(seed: int) -> list[Case]:
    """Every place has a fault at least once. Cases with faults come first, in a random order."""
    chance = random.Random(seed)
    cases = []
    for language, places in PLACES.items():
        singles = places + chance.sample(places, SINGLES - len(places)) + NEIGHBOURS * [BUSY_NEIGHBOUR]
        cases += [Case(language, (draw_single(chance, place),)) for place in singles]
        cases += [Case(language, draw_pair(chance, places, pair % 2 == 0)) for pair in range(PAIRS)]
    chance.shuffle(cases)
    languages = list(PLACES)
    return cases + [Case(languages[run % len(languages)], ()) for run in range(CLEAN_RUNS)]
