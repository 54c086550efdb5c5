// The timeline of all threads, which the server draws for the chosen ranks and time.

const TIMELINE_ROWS = 64;
const FEWEST_ROWS = 24;
const SHORTEST_SPAN = 1e-7;
const DRAG_PIXELS = 5;

class Timeline {
  /**
   * @param {NonNullable<PageData["served"]>} served
   * @param {ChainView} chains
   */
  constructor(served, chains) {
    this.served = served;
    this.chains = chains;
    /** @type {Picture|null} */
    this.picture = null;
    this.asked = "";
    this.isAsking = false;
    /** @type {PictureView} */
    this.view = new PictureView("Click a wait to follow it, and drag to zoom. Keys: arrows, Enter, + and -.",
      (hit) => this.activate(hit), {
        "+": () => this.zoom(0.5, this.view.moment), "=": () => this.zoom(0.5, this.view.moment),
        "-": () => this.zoom(2, this.view.moment),
        "Shift+ArrowLeft": () => this.pan(-0.25), "Shift+ArrowRight": () => this.pan(0.25),
        "Shift+ArrowUp": () => this.zoomRanks(0.25), "Shift+ArrowDown": () => this.zoomRanks(4),
        PageUp: () => this.panRanks(-1), PageDown: () => this.panRanks(1),
      });
    this.problem = element("p", {class: "alert", role: "alert"});
    const tool = (/** @type {string} */ text, /** @type {string} */ title,
      /** @type {() => void} */ action) =>
      button(text, action, {title, "aria-label": title});
    this.section = element("section", {id: "timeline"},
      element("div", {class: "toolbar"}, element("h2", {}, "Timeline"), element("span", {},
        tool("+", "Zoom in", () => this.zoom(0.5, NaN)), tool("−", "Zoom out", () => this.zoom(2, NaN)),
        tool("←", "Earlier", () => this.pan(-0.5)), tool("→", "Later", () => this.pan(0.5))),
      served.threads <= FEWEST_ROWS ? "" : element("span", {},
        tool("↑", "Lower ranks", () => this.panRanks(-1)), tool("↓", "Higher ranks", () => this.panRanks(1)),
        tool("↕", "More ranks", () => this.zoomRanks(4))),
      button("Whole run", () => select({time: "", ranks: ""})),
      button("Follow the longest wait", () => this.follow(this.sight()), {id: "follow-longest"})),
      this.view.box, this.problem);
    this.listen();
    chains.onChange = () => this.draw();
    onSelection(["ranks", "time", "pattern", "function"], () => this.update());
    addEventListener("resize", () => this.update());
  }

  listen() {
    const {view} = this;
    /** @type {{x: number, y: number, row: number, moment: number}|null} */
    let start = null;
    const dragged = () => start && [...[start.row, view.row].sort((a, b) => a - b),
      ...[start.moment, view.moment].sort((a, b) => a - b)];
    view.canvas.addEventListener("pointerdown", (event) => {
      view.hover(event);
      start = event.button ? null : {x: event.clientX, y: event.clientY, row: view.row, moment: view.moment};
      view.canvas.setPointerCapture(event.pointerId);
    });
    view.canvas.addEventListener("pointermove", () => start && view.mark(...dragged() || []));
    view.canvas.addEventListener("pointercancel", () => (start = null));
    view.canvas.addEventListener("pointerup", (event) => {
      view.hover(event);
      const edges = dragged();
      if (!start || !edges || !view.painter) return;
      const [first, last] = edges.slice(0, 2).map((row) => view.painter && view.painter.tracks[row]);
      const isAcross = Math.abs(event.clientX - start.x) > DRAG_PIXELS;
      const isDown = Math.abs(event.clientY - start.y) > 3 * DRAG_PIXELS && this.served.threads > FEWEST_ROWS;
      start = null;
      if (!isAcross && !isDown) return view.activate();
      select({...(isAcross && this.timeOf(edges[2], edges[3])), ...(isDown && first && last &&
        {ranks: rangeKey(first.rank, (last.last_rank || last.rank) - first.rank + 1)})});
    });
    // The plain wheel scrolls the page. A pinch on a touchpad comes with Ctrl.
    view.canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.shiftKey) return;
      event.preventDefault();
      view.hover(event);
      const turn = clamp((event.deltaY || event.deltaX) / 200, -1, 1);
      if (event.ctrlKey) this.zoom(2 ** turn, view.moment, true);
      else this.pan(turn / 4, true);
    }, {passive: false});
  }

  /** The chosen ranks with some neighbours, and the chosen time. */
  sight() {
    const ranks = ranksOf(selection.ranks) || allRanks;
    const chosen = ranks[ranks.length - 1] - ranks[0] + 1;
    const count = clamp(Math.floor((FEWEST_ROWS * data.ranks) / this.served.threads), chosen, data.ranks);
    const first = clamp(ranks[0] - Math.floor((count - chosen) / 2), 0, data.ranks - count);
    const [begin, end] = chosenTime() || [0, Math.max(data.wall, SHORTEST_SPAN)];
    return {first, last: first + count - 1, begin, end};
  }

  /**
   * Keeps the span, and moves it into the run.
   * @param {number} begin
   * @param {number} end
   */
  timeOf(begin, end) {
    const whole = Math.max(this.served.end - this.served.begin, SHORTEST_SPAN);
    const span = clamp(end - begin, SHORTEST_SPAN, whole);
    const from = clamp(begin, this.served.begin, this.served.end - span);
    return {time: span === whole && whole - data.wall < SHORTEST_SPAN ? "" : timeKey(from, from + span)};
  }

  /**
   * @param {number} factor
   * @param {number} moment which stays in its place; the middle does if it is not in sight
   * @param {boolean} isPassing
   */
  zoom(factor, moment, isPassing = false) {
    const {begin, end} = this.sight();
    const fixed = moment >= begin && moment <= end ? moment : (begin + end) / 2;
    select(this.timeOf(fixed - factor * (fixed - begin), fixed + factor * (end - fixed)), isPassing);
  }

  /**
   * @param {number} screens
   * @param {boolean} isPassing
   */
  pan(screens, isPassing = false) {
    const {begin, end} = this.sight();
    select(this.timeOf(begin + screens * (end - begin), end + screens * (end - begin)), isPassing);
  }

  /**
   * @param {number} first
   * @param {number} count
   */
  showRanks(first, count) {
    select({ranks: count >= data.ranks ? "" : rangeKey(clamp(first, 0, data.ranks - count), count)});
  }

  /** @param {number} factor about the cursor's row when it is below 1 */
  zoomRanks(factor) {
    const {first, last} = this.sight();
    const count = Math.ceil(factor * (last - first + 1));
    const track = factor < 1 && this.picture && this.picture.tracks[this.view.row];
    const middle = track ? (track.rank + (track.last_rank || track.rank)) / 2 : (first + last) / 2;
    this.showRanks(Math.round(middle - (count - 1) / 2), count);
  }

  /** @param {number} screens */
  panRanks(screens) {
    const {first, last} = this.sight();
    this.showRanks(first + screens * (last - first + 1), last - first + 1);
  }

  /** @param {Hit} hit */
  activate({track, begin, end, label}) {
    const place = {first: track.rank, last: track.last_rank || track.rank};
    if (label && label.kind === "wait") {
      const [from, to] = track.cells ? [begin, end] : [(begin + end) / 2, (begin + end) / 2];
      this.follow({...place, begin: from, end: to, pattern: label.pattern || "",
        thread: track.thread === undefined ? "" : track.thread});
    } else if (label && label.kind === "stuck") {
      chooseAnew({wait: `stuck ${track.rank}`});
    } else if (place.last > place.first) {
      this.showRanks(place.first, place.last - place.first + 1);
    } else if (label && label.name) {
      select({function: label.name === selection.function ? "" : label.name});
    }
  }

  /** @param {Record<string, string|number>} place */
  async follow(place) {
    try {
      const wait = await this.chains.fetchChain({pattern: selection.pattern, ...place});
      this.problem.textContent = wait ? "" : "Nobody waits in this part of the timeline.";
      if (!wait) return;
      chooseAnew({wait});
      this.chains.above.scrollIntoView({block: "nearest"});
    } catch (error) {
      this.problem.textContent = /** @type {Error} */ (error).message;
    }
  }

  /** The old picture is stretched at once. Only one request is under way, and the last wish comes next. */
  async update() {
    // The request goes out first, so that the server works meanwhile.
    Promise.resolve().then(() => this.draw());
    if (this.isAsking) return;
    this.isAsking = true;
    this.section.setAttribute("aria-busy", "true");
    try {
      for (;;) {
        const sight = this.sight();
        const wish = {...sight, rows: sight.first === sight.last ? 4 * TIMELINE_ROWS : TIMELINE_ROWS,
          columns: clamp(Math.round(this.view.canvas.clientWidth / 2), 100, 1000)};
        if (JSON.stringify(wish) === this.asked) break;
        this.picture = await askServer("picture", wish);
        this.asked = JSON.stringify(wish);
        this.problem.textContent = "";
        this.draw();
      }
    } catch (error) {
      this.problem.textContent = /** @type {Error} */ (error).message;
    }
    this.isAsking = false;
    this.section.removeAttribute("aria-busy");
  }

  draw() {
    if (!this.picture) return;
    const {begin, end} = this.sight();
    const ranks = ranksOf(selection.ranks) || [];
    const metric = metricOf(selection.pattern);
    const pattern = selection.pattern && (metric.parent || (waitingPatterns.includes(metric) && metric.id));
    const name = selection.finding ? "" : selection.function;
    this.view.show({
      picture: this.picture, begin, end, chain: this.chains.chain,
      isFaded: (label) => (label.kind === "wait" ? Boolean(pattern) && label.pattern !== pattern
        : label.kind !== "stuck" && Boolean(name) && label.name !== name &&
          !(label.path || []).includes(name)),
      chosenRanks: ranks,
    });
  }
}
