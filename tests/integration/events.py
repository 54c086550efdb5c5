"""The events of an archive, as otf2-print shows them."""
import re
from dataclasses import dataclass, field

from harness import otf2_print


@dataclass
class Event:
    kind: str
    time: int
    text: str
    attributes: dict = field(default_factory=dict)

    def __getitem__(self, name):
        """A field: a number, a word, or the id of a definition."""
        value = re.search(rf'(?:^|, ){name}: (?:"[^"]*" <(\d+)>|(\w+))', self.text)
        word = value[1] or value[2]
        return int(word) if word.isdigit() else word

    @property
    def name(self):
        """Of the region or the parameter."""
        return re.search(r'"([^"]*)"', self.text)[1]


@dataclass
class Call:
    enter: Event
    records: list
    leave: Event

    @property
    def name(self):
        return self.enter.name

    @property
    def kinds(self):
        return [record.kind for record in self.records]


def attributes_in(line):
    """Numbers and ids by name without `tarry::`. A function is its name; so is a call path, with its id as
    `context`."""
    found = re.findall(r'\("tarry::(\w+)" <\d+>; (\w+); (?:"([^"]*)" <)?(\d+)', line)
    named = {name: text for name, kind, text, _ in found if kind in ("CALLING_CONTEXT", "REGION", "STRING")}
    return {name.replace("callpath", "context"): int(number) for name, _, _, number in found} | named


class Archive:
    def __init__(self, trace):
        self.definitions, _, listing = otf2_print(trace, "-A").partition("=== Events")
        self.events, self.samples = {}, {}
        for line in listing.splitlines():
            if match := re.match(r"([A-Z_0-9]+) +(\d+) +(\d+) *(.*)", line):
                event = Event(match[1], int(match[3]), match[4])
                kept = self.samples if '"tarry::sample_' in line else self.events
                kept.setdefault(int(match[2]), []).append(event)
            elif "ADDITIONAL ATTRIBUTES" in line:
                event.attributes = attributes_in(line)
        self.rate = int(re.search(r"Ticks per Seconds: (\d+)", self.definitions)[1])

    def calls(self, location):
        calls, enter, records = [], None, []
        for event in self.events[location]:
            if event.kind == "ENTER":
                assert enter is None, "calls do not nest"
                enter, records = event, []
            elif event.kind == "LEAVE":
                assert event.name == enter.name
                calls.append(Call(enter, records, event))
                enter = None
            elif enter:
                records.append(event)
        assert enter is None
        return calls

    def records(self, location, kind):
        return [event for event in self.events[location] if event.kind == kind]

    def notes(self, location, name):
        return [note for note in self.records(location, "PARAMETER_UINT64") if note.name == f"tarry::{name}"]

    def group(self, group):
        line = re.search(rf"(?m)^GROUP +{group} .*", self.definitions)[0]
        return [int(rank) for rank in re.findall(r'(\d+) \("', line)]

    def members(self, comm):
        """The world ranks of each of its groups."""
        line = re.search(rf"(?m)^(?:INTER_)?COMM +{comm} .*", self.definitions)[0]
        return [self.group(group) for group in re.findall(r'Group[ AB]*: "" <(\d+)>', line)]

    def properties(self, name):
        """The values of a rank property, in order of rank."""
        return re.findall(rf'Name: "tarry::{name}" <\d+>, Type: STRING, Value: "(.*)" <', self.definitions)


def said(result):
    """The recorder's messages, but for the one that names the archive at the end."""
    return [line for line in result.stderr.splitlines()
            if line.startswith("tarry: ") and "trace written to" not in line]
