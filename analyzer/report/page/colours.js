// What a picture's labels look like and are called. Computing is cool, waiting warm, and MPI grey.

/** @typedef {number[]} Colour red, green and blue */

const FUNCTION_COLOURS = [[0, 128, 128], [58, 134, 200], [38, 130, 88], [28, 74, 140], [20, 112, 150],
  [86, 112, 196]];
const WAIT_COLOURS = [[240, 160, 32], [246, 208, 84], [232, 122, 72], [214, 176, 120], [250, 186, 150]];
/** @type {Record<string, Colour>} */
const KIND_COLOURS = {computing: [11, 106, 168], call: [185, 192, 202], stuck: [196, 40, 40],
  other: [128, 134, 144]};
/** @type {Map<string|undefined, [Colour, string]>} */
const REASONS = new Map([
  ["io", [[126, 66, 170], "file I/O"]], ["blocked", [[98, 84, 150], "asleep or blocked"]],
  ["preempted", [[190, 70, 140], "without a core"]], ["kernel", [[110, 88, 70], "in the kernel"]]]);
const waitingPatterns = data.metrics.filter((metric) => metric.waiting || metric.threads || metric.device);
const OTHER_CALLS = waitingPatterns.some(({device}) => device) ? "other calls, and copies"
  : waitingPatterns.some(({threads}) => threads) ? "other MPI or OpenMP" : "other MPI";
const functionsByTime = data.functions.map((row) => row.name);

/** @param {Label} label */
function colourOf(label) {
  const reason = REASONS.get(label.reason);
  if (reason) return reason[0];
  if (label.kind === "wait") {
    const place = waitingPatterns.findIndex((metric) => metric.id === label.pattern);
    return WAIT_COLOURS[Math.max(place, 0) % WAIT_COLOURS.length];
  }
  if (label.kind !== "computing" || !isFunction(label)) return KIND_COLOURS[label.kind];
  // The largest functions get different colours, and the rest go by their names.
  const place = functionsByTime.indexOf(label.name);
  const number = place >= 0 ? place : sum([...label.name].map((letter) => letter.charCodeAt(0)));
  return FUNCTION_COLOURS[number % FUNCTION_COLOURS.length];
}

/**
 * Whether the label's name is where the thread was, and not only the caller of two MPI calls.
 * @param {Label} label
 */
function isFunction(label) {
  return Boolean(label.name) && !(label.source || "").includes("→");
}

/** @param {string|undefined} id */
function patternTitle(id) {
  return (data.metrics.find((metric) => metric.id === id) || {title: id || ""}).title;
}

/**
 * What the legend calls the label's colour.
 * @param {Label} label
 */
function keyOf(label) {
  const reason = REASONS.get(label.reason);
  if (reason) return reason[1];
  if (label.kind === "wait") return `waiting: ${patternTitle(label.pattern)}`;
  if (label.kind === "computing") return isFunction(label) ? label.name : "computing";
  return {call: OTHER_CALLS, stuck: "call that never returned", other: "idle, or not recorded"}[label.kind];
}

/**
 * @param {Label} label
 * @param {boolean} isBrief for the inside of a bar
 */
function labelText(label, isBrief) {
  const reason = REASONS.get(label.reason);
  const place = label.name + (label.source && !isBrief ? ` (${label.source})` : "");
  if (!label.name) return label.kind === "wait" ? patternTitle(label.pattern) : keyOf(label);
  const isBetween = label.kind === "computing" && !isFunction(label);
  const text = label.kind === "wait" ? `waits in ${place}${isBrief ? "" : `: ${patternTitle(label.pattern)}`}`
    : label.kind === "stuck" ? `stuck in ${place}`
      : isBetween ? `computing${label.name.startsWith("(") ? "" : ` in ${label.name}`}, ${label.source}`
        : place;
  return (label.mixed ? "many short ones, such as " : "") + text + (reason ? `, ${reason[1]}` : "");
}

/** @param {Colour} colour */
function cssColour(colour) {
  return `rgb(${colour.map(Math.round).join()})`;
}

/** @param {Colour} colour */
function inkOn([red, green, blue]) {
  return 0.3 * red + 0.59 * green + 0.11 * blue > 135 ? "#111" : "#fff";
}
