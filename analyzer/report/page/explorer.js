const SPREAD_COLUMNS = 48;

/** The three linked trees: a choice in one filters the other two. */
class Explorer {
  constructor() {
    this.patterns = new Tree("patterns", "What", (pattern) => {
      // A call path with none of the new metric would leave every view empty.
      const keepsCall = chosenSites({...selection, pattern, function: ""}).length > 0;
      chooseAnew({pattern, call: keepsCall ? selection.call : ""});
    });
    this.calls = new Tree("calls", "Where", (call) => chooseAnew({call}));
    this.ranks = new Tree("ranks", "Who", (ranks) => chooseAnew({ranks}));
    this.ranks.comparesSiblings = true;
    this.spread = element("div", {});
    this.most = button("", () => chooseAnew({ranks: this.most.value}), {id: "most"});
    this.ranks.list.before(element("div", {class: "spread"}, this.spread, this.most));
    this.status = element("p", {id: "choice", class: "strong", "aria-live": "polite"});
    this.notes = element("p", {id: "notes", class: "faint"});
    this.timeNote = element("p", {class: "faint"},
      "These sums are over all of the time, not the chosen part.");
    this.about = element("div", {id: "about"});
    this.section = element("section", {id: "explorer"},
      element("div", {class: "toolbar"}, element("h2", {}, "Explore"),
        element("span", {class: "faint"}, "Choose a row in one view to filter the others.")),
      element("div", {class: "panels"}, this.patterns.panel, this.calls.panel, this.ranks.panel),
      this.status, this.notes, this.timeNote, this.about);
    onSelection(["pattern", "call", "function", "ranks"], () => this.show());
    onSelection(["time"], () => (this.timeNote.hidden = !selection.time));
  }

  show() {
    const choice = {...selection, pattern: metricOf(selection.pattern).id};
    // The time of a sampled function is in no call path, and must not read as none.
    if (!chosenSites({...choice, call: ""}).length) choice.function = "";
    const byRank = secondsByRank(choice);
    this.patterns.show(metricTree(choice), choice.pattern);
    this.calls.show(callTree(choice), choice.call);
    this.ranks.show(rankTree(choice, byRank), choice.ranks);
    this.drawSpread(byRank);
    this.describe(choice, byRank.width);
  }

  /**
   * Each column shows the largest of its ranks, so that one among thousands stands out and can be clicked.
   * @param {{width: number, seconds: number[]}} byRank
   */
  drawSpread({width, seconds}) {
    this.most.hidden = seconds.length <= 12;
    if (this.most.hidden) return;
    const size = Math.ceil(seconds.length / SPREAD_COLUMNS);
    const peaks = Array.from({length: Math.ceil(seconds.length / size)}, (_, column) =>
      column * size + indexOfLargest(seconds.slice(column * size, (column + 1) * size)));
    const largest = indexOfLargest(seconds);
    const chosen = new Set(binsOf(ranksOf(selection.ranks) || allRanks, width * size));
    const describe = (/** @type {number} */ bin) =>
      `${rankLabel(rangeKey(bin * width, width))}, ${secondsText(seconds[bin])}`;
    const columns = peaks.map((bin, column) => {
      const height = seconds[bin] / (seconds[largest] || 1);
      const group = shape("g", {class: chosen.has(column) ? "chosen" : ""}, shape("title", {}, describe(bin)),
        shape("rect", {x: column, width: 1, height: 1, fill: "transparent"}),
        shape("rect", {x: column, y: 1 - height, width: 0.85, height}));
      group.addEventListener("click", () => chooseAnew({ranks: rangeKey(bin * width, width)}));
      return group;
    });
    this.spread.replaceChildren(shape("svg", {viewBox: `0 0 ${peaks.length} 1`, preserveAspectRatio: "none",
      role: "img", "aria-label": "Seconds by rank"}, ...columns), axis(["rank 0", String(data.ranks - 1)]));
    this.most.value = rangeKey(largest * width, width);
    this.most.textContent = `Most: ${describe(largest)}`;
  }

  /**
   * @param {Choice} choice
   * @param {number} width the ranks whose seconds are known only together
   */
  describe(choice, width) {
    const metric = metricOf(choice.pattern);
    const ranks = ranksOf(choice.ranks);
    const seconds = chosenSeconds(choice, ranks);
    const site = siteOf(choice);
    const bins = ranks ? binsOf(ranks, data.binRanks) : [];
    const binned = bins.map((bin) => rangeKey(bin * data.binRanks, data.binRanks));
    const splitsBins = ranks &&
      sum(bins.map((bin) => Math.min(data.binRanks, data.ranks - bin * data.binRanks))) > ranks.length;
    const wider = bins.length > 4 ? `their bins of ${data.binRanks} ranks` : rankLabel(binned.join());
    const parts = [metric.title, callLabel(choice), choice.function,
      splitsBins && width > 1 ? wider : rankLabel(choice.ranks)];
    this.status.textContent = `${parts.filter(Boolean).join(" · ")}: ` +
      (ranks && ranks.every((rank) => isExcluded(metric, rank, 1)) ? "excluded from this report"
        : `${secondsText(seconds)}, ${percentText(seconds / (metric.whole[0] || 1))} of ${metric.whole[1]}`);
    this.notes.textContent = (splitsBins ? `Call paths and all time are known only for ${wider}. ` : "") +
      (choice.function === selection.function ? "" : `No call path of this has ${selection.function}.`);
    this.about.replaceChildren(element("p", {}, `${metric.meaning} ${metric.advice}`),
      ...(site ? site.explanation : []).map((line) => element("p", {}, line)),
      codeView(data.quotes, site ? site.code : null, ""));
  }
}
