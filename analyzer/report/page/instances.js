// The longest instances of a pattern, each as a small timeline of the ranks involved.

const TIMELINE = {width: 1000, left: 86, right: 985, top: 8, row: 52, bar: 24, letter: 6.6};

/**
 * @param {number} from
 * @param {number} to
 * @param {number} y
 * @param {string} kind
 * @param {string} label shown inside where it fits, and always on hovering
 */
function timelineBar(from, to, y, kind, label) {
  const fits = label.length * TIMELINE.letter + 8 < to - from;
  return shape("g", {class: kind}, shape("title", {}, label),
    shape("rect", {x: from, y, width: Math.max(to - from, 1.5), height: TIMELINE.bar}),
    fits ? shape("text", {x: (from + to) / 2, y: y + 16, "text-anchor": "middle"}, label) : "");
}

/**
 * @param {number[]} from
 * @param {number[]} to
 */
function timelineArrow([x1, y1], [x2, y2]) {
  const degrees = (Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI;
  return shape("g", {class: "arrow"}, shape("line", {x1, y1, x2, y2}),
    shape("circle", {cx: x1, cy: y1, r: 3.5}),
    shape("path", {d: "M0 0l-9 -4.5v9z", transform: `translate(${x2} ${y2}) rotate(${degrees})`}));
}

/** @param {Instance} instance */
function timelineView(instance) {
  const rows = instance.timeline.filter((row) => row.track);
  const tracks = [...new Set([instance.lateTrack, instance.track, ...rows.map((row) => row.track)])]
    .filter(Boolean);
  const waitEnd = instance.time + instance.seconds;
  const length = instance.seconds || 1;
  const begin = instance.time - 0.3 * length;
  const end = waitEnd + 0.12 * length;
  const x = (/** @type {number} */ time) =>
    TIMELINE.left + (TIMELINE.right - TIMELINE.left) * Math.min(Math.max((time - begin) / (end - begin), 0),
      1);
  const y = (/** @type {string} */ track) => TIMELINE.top + TIMELINE.row * tracks.indexOf(track);
  const bottom = TIMELINE.top + TIMELINE.row * tracks.length - 10;
  const view = shape("svg", {class: "timeline", viewBox: `0 0 ${TIMELINE.width} ${bottom + 8}`, role: "img",
    "aria-label": instance.sentence});

  for (const track of tracks) {
    view.append(shape("text", {x: TIMELINE.left - 8, y: y(track) + 16, "text-anchor": "end"}, track),
      shape("path", {class: "grid",
        d: `M${TIMELINE.left} ${y(track) + TIMELINE.bar / 2}H${TIMELINE.right}`}));
  }
  for (const {track, slices} of rows) {
    const visible = slices.filter((slice) => slice.end > begin && slice.begin < end);
    for (const slice of visible.sort((a, b) => Number(a.mpi) - Number(b.mpi))) {
      view.append(timelineBar(x(slice.begin), x(slice.end), y(track), slice.mpi ? "mpi" : "computing",
        data.names[slice.name]));
    }
  }
  view.append(timelineBar(x(instance.time), x(waitEnd), y(instance.track), "waiting",
    `waits ${secondsText(instance.seconds)} in ${instance.call}`));
  if (instance.lateTrack && instance.lateTrack !== instance.track) {
    view.append(timelineArrow([x(instance.lateTime), y(instance.lateTrack) + TIMELINE.bar],
      [x(waitEnd), y(instance.track)]));
  }
  for (const [time, label] of /** @type {[number, string][]} */ ([
    [instance.time, secondsText(instance.time)], [waitEnd, `+${secondsText(instance.seconds)}`]])) {
    view.append(shape("text", {x: x(time), y: bottom, "text-anchor": "middle"}, label));
  }
  return view;
}

class Instances {
  /** @param {Metric[]} patterns those that have instances */
  constructor(patterns) {
    this.patterns = patterns;
    this.menu = element("select", {id: "instance-pattern", "aria-label": "Pattern"},
      ...patterns.map((pattern) => element("option", {}, pattern.title)));
    this.buttons = element("span", {id: "instance-buttons"});
    this.body = element("div", {id: "instance"});
    const key = (/** @type {string} */ kind, /** @type {string} */ text) =>
      element("span", {class: "key"}, element("i", {class: kind}), text);
    this.section = element("section", {id: "instances"},
      element("div", {class: "toolbar"}, element("h2", {}, "Longest waits"), this.menu, this.buttons),
      this.body,
      element("p", {class: "legend"}, key("computing", "computing"), key("mpi", "in MPI"),
        key("waiting", "waiting"), "→ the message or synchronization that ended the wait"));
    this.menu.addEventListener("change", () => this.showPattern(patterns[this.menu.selectedIndex]));
    this.showPattern(patterns[0]);
  }

  /** @param {Metric} pattern */
  showPattern(pattern) {
    if (!this.patterns.includes(pattern)) return;
    this.menu.selectedIndex = this.patterns.indexOf(pattern);
    this.buttons.replaceChildren(...pattern.worst.map((instance, index) => {
      const button = element("button", {}, secondsText(instance.seconds));
      button.addEventListener("click", () => this.showInstance(instance, index));
      return button;
    }));
    this.showInstance(pattern.worst[0], 0);
  }

  /**
   * @param {Instance} instance
   * @param {number} index
   */
  showInstance(instance, index) {
    [...this.buttons.children].forEach((button, at) =>
      button.setAttribute("aria-pressed", String(at === index)));
    this.body.replaceChildren(element("p", {}, `At ${secondsText(instance.time)}, ${instance.sentence}.`),
      timelineView(instance),
      element("div", {class: "columns"}, codeView(instance.code, "The call that waited: "),
        JSON.stringify(instance.lateCode) === JSON.stringify(instance.code) ? ""
          : codeView(instance.lateCode, "The call that came late: ")));
  }
}
