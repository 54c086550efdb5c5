// The one selection that all views show. It lives in the address, after the "#", so each part is a text:
//   finding   its number, from 1            pattern   the id of a metric
//   call      a key of the call tree        function  a name
//   ranks     "0-3,8", "3 thread 1" or "host NAME"
//   time      "BEGIN:END", in seconds after MPI_Init
//   wait      "longest N" of the pattern, "stuck RANK", or "RANK THREAD TIME" for a server to follow

const NOTHING = {finding: "", pattern: "", call: "", function: "", ranks: "", time: "", wait: ""};
/** @typedef {typeof NOTHING} Choice */
/** @typedef {keyof Choice} Part */
const PARTS = /** @type {Part[]} */ (Object.keys(NOTHING));
const SETTLING_MILLISECONDS = 400;

const selection = {...NOTHING};
/** @type {{parts: Part[], show: () => void, shown?: string}[]} */
const listeners = [];
let settling = 0;

/**
 * Calls `show` at the start, and whenever one of the parts has changed.
 * @param {Part[]} parts
 * @param {() => void} show
 */
function onSelection(parts, show) {
  listeners.push({parts, show});
}

function showSelection() {
  for (const listener of listeners) {
    const state = JSON.stringify(listener.parts.map((part) => selection[part]));
    if (state === listener.shown) continue;
    listener.shown = state;
    listener.show();
  }
}

function addressOfSelection() {
  return `#${new URLSearchParams(Object.entries(selection).filter(([, value]) => value))}`
    .replace(/%3A/g, ":").replace(/%2C/g, ",");
}

function writeAddress() {
  clearTimeout(settling);
  settling = 0;
  if (addressOfSelection() !== (location.hash || "#")) history.pushState(null, "", addressOfSelection());
}

/**
 * @param {Partial<Choice>} change
 * @param {boolean} isPassing such as a turn of the wheel: a run of those makes one step for Back
 */
function select(change, isPassing = false) {
  if (settling && !isPassing) writeAddress();
  Object.assign(selection, change);
  clearTimeout(settling);
  if (isPassing) settling = setTimeout(writeAddress, SETTLING_MILLISECONDS);
  else writeAddress();
  showSelection();
}

/**
 * A choice that is no longer about the finding or the wait at hand.
 * @param {Partial<Choice>} change
 */
function chooseAnew(change) {
  select({finding: "", wait: "", ...change});
}

/**
 * @param {string} number
 * @returns {Choice}
 */
function choiceOfFinding(number) {
  const finding = data.findings[Number(number) - 1];
  if (!finding) return NOTHING;
  const picture = finding.chain === null ? null : data.chains[finding.chain].picture;
  const ranges = finding.ranks.flatMap((first, at) =>
    (at % 2 ? [] : [rangeKey(first, finding.ranks[at + 1] - first + 1)]));
  return {
    ...NOTHING, finding: number, pattern: finding.isFlaw ? "profile" : "cause", function: finding.function,
    ranks: ranges.join() === rangeKey(0, data.ranks) ? "" : ranges.join(),
    time: picture ? timeKey(picture.begin, picture.begin + picture.seconds) : "",
  };
}

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  clearTimeout(settling);
  settling = 0;
  for (const part of PARTS) selection[part] = given.get(part) || "";
  if (selection.finding && [...given.keys()].length === 1) {
    Object.assign(selection, choiceOfFinding(selection.finding));
  }
  if (!ranksOf(selection.ranks)) selection.ranks = "";
  if (!chosenTime()) selection.time = "";
  showSelection();
}

/**
 * @param {number} begin
 * @param {number} end moments
 */
function timeKey(begin, end) {
  const digits = clamp(4 - Math.floor(Math.log10(end - begin)), 0, 10);
  return [begin, end].map((moment) => Number((data.start + moment).toFixed(digits))).join(":");
}

/** Two moments, or null for the whole run. */
function chosenTime() {
  const [begin, end] = selection.time.split(":").map((seconds) => Number(seconds) - data.start);
  return begin < end && Number.isFinite(end - begin) ? [begin, end] : null;
}

/**
 * @param {number} first
 * @param {number} count
 */
function rangeKey(first, count) {
  const last = Math.min(first + count, data.ranks) - 1;
  return last > first ? `${first}-${last}` : String(first);
}

const allRanks = Array.from({length: data.ranks}, (_, rank) => rank);
/** By rank. */
const hosts = data.hosts.flatMap(([name, count]) => new Array(count).fill(name));

/** @type {Map<string, number[]>} */
const ranksOfHost = new Map(data.hosts.map(([name]) => [name, []]));
hosts.forEach((name, rank) => (ranksOfHost.get(name) || []).push(rank));
/** Every view asks for the chosen ranks, which may be many. */
let lastRanks = {key: "", ranks: /** @type {number[]} */ ([])};

/**
 * In rising order, and not to be changed; null stands for all.
 * @param {string} key
 */
function ranksOf(key) {
  if (!/^\d/.test(key)) return (key.startsWith("host ") && ranksOfHost.get(key.slice("host ".length))) ||
    null;
  if (key !== lastRanks.key) {
    const isChosen = new Uint8Array(data.ranks);
    for (const range of key.split(" ")[0].split(",")) {
      const ends = range.split("-").map(Number);
      isChosen.fill(1, ends[0], ends[ends.length - 1] + 1);
    }
    lastRanks = {key, ranks: allRanks.filter((rank) => isChosen[rank])};
  }
  return lastRanks.ranks.length ? lastRanks.ranks : null;
}

/** @param {string} key */
function rankLabel(key) {
  if (!key || key.startsWith("host ")) return key || "all ranks";
  const list = key.split(" ")[0];
  return `${/[-,]/.test(list) ? "ranks" : "rank"} ${list.replace(/-/g, "–").replace(/,/g, ", ")}`;
}

/** How many of the ranks below each one the report is about. */
const reportedBefore = [0];
{
  const reported = new Set(ranksOf(data.reported) || allRanks);
  for (const rank of allRanks) reportedBefore.push(reportedBefore[rank] + Number(reported.has(rank)));
}

/** Says what is selected, with a button that drops each part. */
function selectionBar() {
  const reset = button("Show all", () => select(NOTHING), {id: "reset"});
  const parts = element("span", {class: "faint"});
  onSelection(PARTS, () => {
    const [begin, end] = chosenTime() || [0, 1];
    const labels = {
      finding: `finding ${selection.finding}`, pattern: metricOf(selection.pattern).title,
      call: callLabel(selection), function: selection.function, ranks: rankLabel(selection.ranks),
      time: [begin, end].map((moment) => momentText(moment, (end - begin) / 20)).join(" to "),
      wait: "one wait",
    };
    const chosen = PARTS.filter((part) => selection[part]);
    reset.disabled = !chosen.length;
    parts.replaceChildren(...chosen.map((part) =>
      button(`× ${labels[part]}`, () => select({[part]: ""}), {title: `Drop the choice of ${part}`})),
    chosen.length ? "" : "What you choose in one view applies to all, and is kept in the address.");
  });
  return element("div", {id: "selection", role: "group", "aria-label": "Selection"}, reset, parts);
}
