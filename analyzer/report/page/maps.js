// The heat map and the wait matrix. Their scale changes in lightness, so it needs no colour vision.

const LIGHT_SCALE = [[247, 246, 242], [253, 208, 120], [230, 120, 20], [150, 45, 20], [50, 10, 30]];
const DARK_SCALE = [[28, 32, 39], [90, 40, 70], [190, 75, 35], [245, 165, 45], [255, 245, 190]];
const QUARTERS = [0, 0.25, 0.5, 0.75, 1];

/** @param {number} share from 0 to 1 */
function scaleColour(share) {
  const stops = darkScheme.matches ? DARK_SCALE : LIGHT_SCALE;
  const position = Math.min(share, 1) * (stops.length - 1);
  const stop = Math.min(Math.floor(position), stops.length - 2);
  const mixed = stops[stop].map((low, part) => low + (stops[stop + 1][part] - low) * (position - stop));
  return `rgb(${mixed.map(Math.round).join(",")})`;
}

/**
 * @param {string[]} labels
 * @param {string} kind
 */
function axis(labels, kind = "ends") {
  return element("div", {class: `axis ${kind}`}, ...labels.map((label) => element("span", {}, label)));
}

/**
 * Every rank by name while they fit, else five marks.
 * @param {Grid} grid
 * @param {string} direction
 */
function rankAxis(grid, direction) {
  if (grid.rows.length <= 16) {
    return axis(grid.rows.map((_, row) => String(row * grid.ranksPerRow)), `cells ${direction}`);
  }
  const marks = QUARTERS.map((part) => Math.min(Math.round(part * data.ranks), data.ranks - 1));
  return axis(marks.map(String), `ends ${direction}`);
}

/**
 * @typedef {object} MapDesign
 * @property {string} id
 * @property {string} title
 * @property {string} rowTitle
 * @property {string} columnTitle
 * @property {HTMLElement} columnAxis
 * @property {number[][]} values
 * @property {(value: number) => string} scaleText
 * @property {(row: number, column: number) => string} describe
 * @property {(row: number) => string} [describeRow] if a whole row says more than its largest cell
 * @property {boolean} [ofWaiting] which is known only for the reported ranks
 */

const FAINTEST_SHARE = 0.06;

class MapView {
  /**
   * @param {Grid} grid
   * @param {MapDesign} design
   */
  constructor(grid, design) {
    this.grid = grid;
    this.design = design;
    const {values} = design;
    this.columns = Math.max(...values.map((row) => row.length));
    this.largest = Math.max(...values.map((row) => Math.max(...row))) || 1;
    this.canvas = element("canvas", {width: this.columns, height: values.length});
    this.marker = element("div", {class: "marker"});
    this.chosen = element("div", {class: "marker chosen"});
    this.scale = element("span", {class: "scale"});
    this.readout = element("p", {class: "readout", "aria-live": "polite"});
    this.area = element("div", {class: "area", tabindex: 0, role: "application",
      "aria-label": `${design.title}. Arrow keys move, and Enter chooses the cell.`},
    this.canvas, this.chosen, this.marker);
    this.section = element("section", {id: design.id}, element("h2", {}, design.title),
      element("div", {class: "map"}, element("span", {class: "title down"}, design.rowTitle),
        rankAxis(grid, "down"), this.area, design.columnAxis,
        element("span", {class: "title"}, design.columnTitle)),
      element("p", {class: "legend"}, "0", this.scale, design.scaleText(this.largest)), this.readout);

    this.row = indexOfLargest(values.map((row) => (design.describeRow ? sum(row) : Math.max(...row))));
    this.column = indexOfLargest(values[this.row]);
    this.point(this.row, this.column);
    if (design.describeRow) this.readout.textContent = design.describeRow(this.row);
    this.readout.prepend("Most: ");
    this.area.addEventListener("mousemove", (event) => this.hover(event));
    this.area.addEventListener("click", (event) => {
      this.hover(event);
      this.choose();
    });
    this.area.addEventListener("keydown", (event) => pressKey(event, {
      ArrowUp: () => this.point(this.row - 1, this.column),
      ArrowDown: () => this.point(this.row + 1, this.column),
      ArrowLeft: () => this.point(this.row, this.column - 1),
      ArrowRight: () => this.point(this.row, this.column + 1),
      Enter: () => this.choose(),
    }));
    darkScheme.addEventListener("change", () => this.paint());
    this.paint();
    onSelection(["ranks", "time"], () => this.showSelection());
  }

  paint() {
    const context = this.canvas.getContext("2d");
    if (!context) return;
    this.design.values.forEach((row, y) => row.forEach((value, x) => {
      context.fillStyle = this.isExcluded(y) ? "#8a8f98"
        : scaleColour(value && Math.max(value / this.largest, FAINTEST_SHARE));
      context.fillRect(x, y, 1, 1);
    }));
    this.scale.style.background = `linear-gradient(to right,${QUARTERS.map(scaleColour).join()})`;
  }

  /** @param {number} row */
  isExcluded(row) {
    return this.design.ofWaiting && !reportedInRow(this.grid, row);
  }

  choose() {
    const {ranksPerRow, secondsPerColumn: step} = this.grid;
    const ranks = rangeKey(this.row * ranksPerRow, ranksPerRow);
    chooseAnew(step ? {ranks, time: timeKey(this.column * step, (this.column + 1) * step)} : {ranks});
  }

  showSelection() {
    const ranks = ranksOf(selection.ranks);
    const {ranksPerRow, secondsPerColumn: step} = this.grid;
    const time = step ? chosenTime() : null;
    const [first, last] = ranks ? [ranks[0], ranks[ranks.length - 1]] : [0, data.ranks - 1];
    const [left, right] =
      (time || [0, Infinity]).map((moment) => clamp(moment / (step || 1), 0, this.columns));
    this.chosen.hidden = !ranks && !time;
    this.place(this.chosen, Math.floor(first / ranksPerRow), Math.floor(last / ranksPerRow) + 1, left, right);
  }

  /**
   * @param {HTMLElement} box
   * @param {number[]} edges in cells: top, bottom, left and right
   */
  place(box, ...[top, bottom, left, right]) {
    const rows = this.design.values.length;
    Object.assign(box.style, {
      top: `${(100 * top) / rows}%`, height: `${(100 * (bottom - top)) / rows}%`,
      left: `${(100 * left) / this.columns}%`, width: `${(100 * (right - left)) / this.columns}%`,
    });
  }

  /**
   * @param {number} row
   * @param {number} column
   */
  point(row, column) {
    this.row = clamp(row, 0, this.design.values.length - 1);
    this.column = clamp(column, 0, this.columns - 1);
    this.place(this.marker, this.row, this.row + 1, this.column, this.column + 1);
    this.readout.textContent = this.isExcluded(this.row)
      ? `${rowRanks(this.grid, this.row)}: excluded from this report`
      : this.design.describe(this.row, this.column);
  }

  /** @param {MouseEvent} event */
  hover(event) {
    const box = this.canvas.getBoundingClientRect();
    this.point(Math.floor((this.design.values.length * (event.clientY - box.top)) / box.height),
      Math.floor((this.columns * (event.clientX - box.left)) / box.width));
  }
}

/**
 * @param {Grid} grid
 * @param {number} row
 */
function rowRanks(grid, row) {
  return rankLabel(rangeKey(row * grid.ranksPerRow, grid.ranksPerRow));
}

/**
 * @param {Grid} grid
 * @param {number} row
 */
function reportedInRow(grid, row) {
  return reportedBefore[Math.min((row + 1) * grid.ranksPerRow, data.ranks)] -
    reportedBefore[Math.min(row * grid.ranksPerRow, data.ranks)];
}

/**
 * The last row may have fewer ranks than the others, and the last column less time.
 * @param {Grid} grid
 * @returns {MapDesign}
 */
function heatMapDesign(grid) {
  const step = grid.secondsPerColumn;
  const seconds = grid.rows.map(unpack);
  const length = step * seconds[0].length;
  const covered = Math.min(length, data.wall);
  const values = seconds.map((cells, row) => cells.map((value, column) =>
    Math.min(value / (reportedInRow(grid, row) * clamp(covered - column * step, 0, step)), 1) || 0));
  return {
    id: "heat-map", title: "When ranks waited", rowTitle: "rank", columnTitle: "time since MPI_Init", values,
    columnAxis: axis(QUARTERS.map((part) => momentText(part * length, length / 100))), ofWaiting: true,
    scaleText: (share) => `${percentText(share)} of the time waiting`,
    describe: (row, column) => `${rowRanks(grid, row)} waited ${percentText(values[row][column] || 0)} ` +
      `of the time at ${momentText(column * step, step)}`,
    describeRow: (row) => `${rowRanks(grid, row)} waited ` +
      `${percentText(sum(seconds[row]) / (reportedInRow(grid, row) * covered) || 0)} of the time`,
  };
}

/**
 * @param {Grid} grid
 * @returns {MapDesign}
 */
function waitMatrixDesign(grid) {
  const values = grid.rows.map(unpack);
  return {
    id: "wait-matrix", title: "Who waited for whom", rowTitle: "this rank waited", ofWaiting: true,
    columnTitle: "for this rank", columnAxis: rankAxis(grid, "across"), values, scaleText: secondsText,
    describe: (row, column) =>
      `${rowRanks(grid, row)} waited ${secondsText(values[row][column] || 0)} for ${rowRanks(grid, column)}`,
  };
}

/**
 * @param {Grid} grid
 * @returns {MapDesign}
 */
function bytesMatrixDesign(grid) {
  const values = grid.rows.map(unpack);
  return {
    id: "bytes-matrix", title: "Who sent to whom", rowTitle: "sender", columnTitle: "receiver",
    columnAxis: rankAxis(grid, "across"), values, scaleText: bytesText,
    describe: (row, column) => {
      const count = unpack(grid.messages[row] || [])[column];
      const bytes = bytesText(values[row][column] || 0);
      return `${rowRanks(grid, row)} sent ${bytes} to ${rowRanks(grid, column)}` +
        (count ? ` in ${count >= 1e4 ? "about " : ""}${countText(count, "transfer")}` : "");
    },
  };
}
