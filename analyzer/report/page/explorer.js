/** The three linked trees: a choice in one filters the other two. */
class Explorer {
  /** @param {(metric: Metric) => void} metricChosen */
  constructor(metricChosen) {
    this.metricChosen = metricChosen;
    /** @type {Choice} */
    this.choice = {metric: metrics[0].id, call: ALL, ranks: ALL};
    this.patterns = new Tree("patterns", "What", (metric) => this.choose({metric}));
    this.calls = new Tree("calls", "Where", (call) => this.choose({call}));
    this.ranks = new Tree("ranks", "Who", (ranks) => this.choose({ranks}));
    this.ranks.comparesSiblings = true;
    this.spread = element("div", {class: "spread"});
    this.ranks.list.before(this.spread);
    this.status = element("p", {id: "choice", class: "strong", "aria-live": "polite"});
    this.about = element("div", {id: "about"});
    const reset = element("button", {id: "reset"}, "Show all");
    reset.addEventListener("click", () => this.choose({metric: metrics[0].id, call: ALL, ranks: ALL}));
    this.section = element("section", {id: "explorer"},
      element("div", {class: "toolbar"}, element("h2", {}, "Explore"),
        element("span", {class: "faint"}, "Choose a row in one view to filter the other two."), reset),
      element("div", {class: "panels"}, this.patterns.panel, this.calls.panel, this.ranks.panel),
      this.status, this.about);
    this.choose({});
  }

  /** @param {Partial<Choice>} change */
  choose(change) {
    const choice = Object.assign(this.choice, change);
    // A call path with none of the new metric would leave every view empty.
    if (change.metric && !chosenSites(choice).length) choice.call = ALL;
    const seconds = secondsByBin(choice);
    this.patterns.show(metricTree(choice), choice.metric);
    this.calls.show(callTree(choice), choice.call);
    this.ranks.show(rankTree(choice, seconds), choice.ranks);
    this.drawSpread(seconds);
    this.describe();
    if (change.metric) this.metricChosen(metricOf(choice.metric));
  }

  /**
   * @param {number} first
   * @param {number} count
   */
  chooseRanks(first, count) {
    const bin = Math.floor(first / data.binRanks);
    this.choose({ranks: `bins ${bin} ${Math.ceil((first + count) / data.binRanks) - bin}`});
  }

  /**
   * One column per bin, so that an outlier among thousands of ranks shows at once.
   * @param {number[]} seconds
   */
  drawSpread(seconds) {
    if (data.bins <= 12) return;
    const largest = Math.max(...seconds) || 1;
    const chosen = new Set(binsOf(this.choice.ranks) || seconds.keys());
    const columns = (/** @type {boolean} */ inside) => seconds
      .map((value, bin) => (chosen.has(bin) === inside ? `M${bin} 1v${-value / largest}h1V1z` : "")).join("");
    const chart = shape("svg", {viewBox: `0 0 ${data.bins} 1`, preserveAspectRatio: "none", role: "img",
      "aria-label": "Seconds by rank"},
    shape("path", {class: "chosen", d: columns(true)}), shape("path", {d: columns(false)}));
    chart.addEventListener("click", (event) => {
      const box = chart.getBoundingClientRect();
      const bin = Math.floor((data.bins * (event.clientX - box.left)) / box.width);
      this.choose({ranks: `bins ${Math.min(Math.max(bin, 0), data.bins - 1)} 1`});
    });
    this.spread.replaceChildren(chart, axis(["rank 0", String(data.ranks - 1)]));
  }

  describe() {
    const {call, ranks} = this.choice;
    const metric = metricOf(this.choice.metric);
    const seconds = chosenSeconds(this.choice);
    const site = chosenSites(this.choice).find((candidate) => callKey(candidate) === call);
    const where = call === ALL ? "all code" : site ? site.label : data.names[Number(call.split("/").pop())];
    this.status.textContent = `${metric.title} · ${where} · ${rankLabel(ranks)}: ${secondsText(seconds)}` +
      ([metric.id, parentOf(metric)].includes(threadWaiting.id) ? " of thread time"
        : `, ${percentText(seconds / (data.total || 1))} of the run`);
    this.about.replaceChildren(element("p", {}, `${metric.meaning} ${metric.advice}`),
      ...(site ? site.explanation : []).map((line) => element("p", {}, line)),
      codeView(site ? site.code : null, ""));
  }
}
