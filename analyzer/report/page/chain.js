// Why a rank waited: the chain of the chosen finding or wait, from the answer back to the evidence.

const LISTED_STUCK = 12;

/**
 * @param {string} path
 * @param {Record<string, string|number>} parameters
 */
async function askServer(path, parameters) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(parameters)) query.set(name, String(value));
  const response = await fetch(`${path}?${query}`).catch(() => {
    throw new Error("The server does not answer. Is 'tarry view' still running, and the tunnel to it?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @typedef {{chain: Chain, quotes: Code[], title: string}} Explanation */

/**
 * @param {number} index
 * @param {string} title
 * @returns {Explanation}
 */
function embedded(index, title) {
  return {chain: data.chains[index], quotes: data.quotes, title};
}

const findingChains = data.findings.map(({chain, text}) => (chain === null ? null
  : embedded(chain, `A typical ${data.chains[chain].hops.length ? "wait" : "instance"} of: ${text}`)));
const patternsWithWaits = data.metrics.filter((metric) => metric.worst.length);

/**
 * @param {Metric} pattern
 * @param {number} place
 */
function longestWait(pattern, place) {
  return embedded(pattern.worst[place].chain,
    `${pattern.title}: the longest wait${place ? ` but ${place}` : ""}.`);
}

/** The first of the page's own chains that has the chosen ranks and function, and lies in the chosen time. */
function fittingChain() {
  const ranks = ranksOf(selection.ranks);
  const [begin, end] = chosenTime() || [-Infinity, Infinity];
  const all = [...findingChains.flatMap((each) => (each ? [each] : [])),
    ...patternsWithWaits.flatMap((pattern) => pattern.worst.map((_, place) => longestWait(pattern, place)))];
  const fitting = all.filter(({chain: {picture}}) =>
    (!ranks || picture.tracks.some(({rank}) => ranks.includes(rank))) &&
    (!selection.function || picture.labels.some(({name}) => name === selection.function)));
  const timely = fitting.filter(({chain: {picture}}) =>
    picture.begin < end && picture.begin + picture.seconds > begin);
  return timely[0] || fitting[0] || all[0] || null;
}

/**
 * @param {Hop} hop
 * @param {Explanation} explanation
 */
function hopItem(hop, {chain, quotes}) {
  const isLast = hop === chain.hops[chain.hops.length - 1];
  const [own, late] = hop.code;
  const text = `At ${momentText(hop.time, hop.seconds / 10)}, for ${secondsText(hop.seconds)}, ` +
    `${hop.sentence}.`;
  const passing = isLast
    ? "" : ` The latter had waited itself, which was ${percentText(hop.passedOn)} of its delay.`;
  const parts = [text, element("span", {class: "faint"}, passing)];
  return element("li", {}, own === null && late === null ? element("p", {}, ...parts)
    : element("details", chain.origin || !isLast ? {} : {open: ""}, element("summary", {}, ...parts),
      codeView(quotes, own, "The call that waited: "),
      codeView(quotes, late === own ? null : late, "The call that came late: ")),
  hop.skipped ? element("p", {class: "strong"}, `It was passed on ${countText(hop.skipped, "more time")}.`)
    : "");
}

/**
 * Each stuck rank leads to the first that it waits for, until one comes twice or waits for none.
 * @param {number} rank
 */
function stuckView(rank) {
  /** @type {Map<number, number[]>} */
  const byRank = new Map();
  for (const thread of data.stuck.threads) {
    if (!byRank.has(thread[0]) || (byRank.get(thread[0]) || [])[3] < 0) byRank.set(thread[0], thread);
  }
  /** @type {Set<number[]>} */
  const chain = new Set();
  let next = byRank.get(rank);
  for (; next && !chain.has(next); next = byRank.get(next[3])) chain.add(next);
  const threads = [...chain];
  if (!threads.length) return [element("p", {}, `It is not known where rank ${rank} was stuck.`)];
  const [last, , place, awaited] = threads[threads.length - 1];
  const answer = next ? `The waiting runs in a circle, which closes where rank ${last} waits for ${awaited}.`
    : awaited >= 0 ? `It ends at rank ${awaited}, which was not in a call.`
      : `It ends at rank ${last}, which was ${data.stuck.places[place].text}.`;
  const left = Math.max(threads.length - LISTED_STUCK, 0);
  threads.splice(LISTED_STUCK / 2, left);
  return [element("p", {class: "answer strong"}, answer),
    element("ol", {class: "hops columns"}, ...threads.map(([own, , where, first, count], index) =>
      element("li", {}, left && index === LISTED_STUCK / 2 ? `After ${countText(left, "more rank")}: ` : "",
        `Rank ${own} was ${data.stuck.places[where].text}`,
        first < 0 ? "."
          : `, waiting for rank ${first}${count > 1 ? ` and ${countText(count - 1, "other")}` : ""}.`,
        codeView(data.quotes, data.stuck.places[where].code, ""))))];
}

class ChainView {
  constructor() {
    /** @type {Chain|null} */
    this.chain = null;
    /** @type {(chain: Chain|null) => void} */
    this.onChange = () => undefined;
    /** @type {Map<string, Explanation|null>} */
    this.followed = new Map();
    this.heading = element("h2", {tabindex: -1}, "Why did it wait?");
    // Without `autocomplete`, Back would restore a choice that the selection does not have.
    this.menu = element("select",
      {id: "instance-pattern", "aria-label": "Longest waits", autocomplete: "off"},
      element("option", {value: ""}, "Longest waits of…"),
      ...patternsWithWaits.map((pattern) => element("option", {value: pattern.id}, pattern.title)));
    this.menu.hidden = !patternsWithWaits.length;
    this.menu.addEventListener("change", () => chooseAnew({pattern: this.menu.value, call: ""}));
    this.buttons = element("span", {id: "instance-buttons"});
    this.zoom = button("Zoom the timeline to it", () => this.zoomTimeline(), {id: "zoom-to-chain"});
    this.above = element("div", {"aria-live": "polite"});
    this.below = element("div", {});
    this.picture = new PictureView("Point at a bar, or use the arrow keys, to read it.", () => undefined);
    this.section = element("section", {id: "chain"},
      element("div", {class: "toolbar"}, this.heading, this.menu, this.buttons, this.zoom),
      this.above, this.picture.box, this.below);
    /** @type {Part[]} */
    const parts = ["finding", "pattern", "function", "ranks", "wait"];
    // Under a timeline, the chain must not change with each zoom.
    onSelection(data.served ? parts : [...parts, "time"], () => this.update());
  }

  zoomTimeline() {
    if (!this.chain) return;
    const {begin, seconds, tracks} = this.chain.picture;
    const ranks = [...new Set(tracks.map(({rank}) => rank))].sort((a, b) => a - b).join();
    const [hop] = this.chain.hops;
    const isChosen = selection.finding || selection.wait || !hop;
    select({time: timeKey(begin, begin + seconds), ranks, wait: isChosen ? selection.wait : waitKey(hop)});
    byId("timeline").scrollIntoView();
  }

  /**
   * Asks the server for the longest wait in a part of the timeline. Gives its key, or "".
   * @param {Record<string, string|number>} place
   */
  async fetchChain(place) {
    this.section.setAttribute("aria-busy", "true");
    /** @type {{chain: Chain, quotes: Code[]}|null} */
    const answer = await askServer("chain", place).finally(() => this.section.removeAttribute("aria-busy"));
    if (!answer) return "";
    const key = waitKey(answer.chain.hops[0]);
    this.followed.set(key,
      {...answer, title: `${patternTitle(answer.chain.hops[0].pattern)}: the chosen wait.`});
    return key;
  }

  /** @param {string} key */
  async restore(key) {
    const [rank, thread, seconds] = key.split(" ").map(Number);
    const moment = seconds - data.start;
    const found = await this.fetchChain({first: rank, last: rank, thread, begin: moment, end: moment})
      .catch(() => "");
    this.followed.set(key, this.followed.get(found) || null);
    this.update();
  }

  update() {
    const {wait} = selection;
    const pattern = patternsWithWaits.find(({id}) => id === selection.pattern);
    const isFollowed = Boolean(data.served) && /^\d/.test(wait);
    const place = pattern && !isFollowed && !selection.finding && !wait.startsWith("stuck")
      ? clamp(parseInt(wait.slice("longest ".length)) || 0, 0, pattern.worst.length - 1) : -1;
    this.showMenu(place < 0 ? undefined : pattern, place);
    const stuck = data.stuck.threads.find((thread) => thread[3] >= 0);
    if (isFollowed && !this.followed.has(wait)) {
      this.restore(wait);
    } else if (isFollowed) {
      this.show(this.followed.get(wait) || null, "No wait was found at this place.");
    } else if (pattern && place >= 0) {
      this.show(longestWait(pattern, place), "");
    } else if (wait.startsWith("stuck ") || (stuck && !selection.finding)) {
      const ranks = ranksOf(wait.slice("stuck ".length)) || ranksOf(selection.ranks) || stuck || [0];
      this.show(null, ...stuckView(ranks[0]));
    } else if (selection.finding) {
      this.show(findingChains[Number(selection.finding) - 1] || null,
        "This report has no instance of the finding; Explore shows its code and ranks. " +
        (data.served ? "" : "'tarry view' finds one in the trace."));
    } else {
      this.show(fittingChain(), "This report has no wait to follow.");
    }
  }

  /**
   * @param {Metric|undefined} pattern
   * @param {number} place
   */
  showMenu(pattern, place) {
    const id = pattern ? pattern.id : "";
    this.menu.value = id;
    if (this.buttons.dataset.pattern !== id) {
      this.buttons.replaceChildren(...(pattern ? pattern.worst : []).map(({seconds}, index) =>
        button(secondsText(seconds), () => chooseAnew({wait: `longest ${index}`}))));
    }
    this.buttons.dataset.pattern = id;
    [...this.buttons.children].forEach((each, at) => each.setAttribute("aria-pressed", String(at === place)));
  }

  /**
   * @param {Explanation|null} explanation
   * @param {(Node|string)[]} otherwise
   */
  show(explanation, ...otherwise) {
    if (explanation && explanation.chain === this.chain) return;
    const chain = this.chain = explanation && explanation.chain;
    this.picture.box.hidden = !chain || !chain.picture.tracks.length;
    this.zoom.hidden = !chain || !data.served;
    this.onChange(chain);
    if (!explanation || !chain) {
      this.above.replaceChildren(...otherwise);
      this.below.replaceChildren();
      return;
    }
    const {origin, hops, picture} = chain;
    const finding = origin && data.findings[origin.finding - 1];
    this.above.replaceChildren(element("p", {class: "faint"}, explanation.title), origin
      ? element("p", {class: "answer"}, element("span", {class: "strong"}, origin.sentence),
        ` ${origin.evidence}`)
      : "");
    this.below.replaceChildren(element("div", {class: "columns"},
      element("div", {id: "origin"}, ...(origin ? [
        codeView(explanation.quotes, origin.code, "Where it began: ") || element("p", {class: "faint"},
          origin.source
            ? `${origin.source} could not be read.` : "Its source line needs debug information (-g)."),
        element("p", {class: "faint"}, origin.path),
        finding && !explanation.title.endsWith(finding.text)
          ? element("p", {}, `It is part of: ${finding.text}`) : "",
      ] : [element("p", {class: "faint"}, "Where this wait began is not known.")])),
      element("ol", {class: "hops"}, ...hops.map((hop) => hopItem(hop, explanation)))));
    if (this.picture.box.hidden) return;
    this.picture.show({picture, chain, begin: picture.begin, end: picture.begin + (picture.seconds || 1e-9),
      isFaded: () => false, chosenRanks: []});
  }
}

/** @param {Hop} hop */
function waitKey({waiter, time, seconds}) {
  return `${waiter.rank} ${waiter.thread} ${(data.start + time + seconds / 2).toFixed(10)}`;
}
