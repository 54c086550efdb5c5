// The heat map and the wait matrix. Their scale changes in lightness, so it needs no colour vision.

const LIGHT_SCALE = [[247, 246, 242], [253, 208, 120], [230, 120, 20], [150, 45, 20], [50, 10, 30]];
const DARK_SCALE = [[28, 32, 39], [90, 40, 70], [190, 75, 35], [245, 165, 45], [255, 245, 190]];
const QUARTERS = [0, 0.25, 0.5, 0.75, 1];
const darkScheme = matchMedia("(prefers-color-scheme: dark)");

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
 * @property {string} largest the label of the scale's upper end
 * @property {(row: number, column: number, seconds: number) => string} describe
 */

class MapView {
  /**
   * @param {Grid} grid
   * @param {MapDesign} design
   * @param {(first: number, count: number) => void} chooseRanks
   */
  constructor(grid, design, chooseRanks) {
    this.grid = grid;
    this.design = design;
    this.columns = Math.max(...grid.rows.map((row) => row.length));
    this.canvas = element("canvas", {width: this.columns, height: grid.rows.length});
    this.marker = element("div", {class: "marker"});
    this.scale = element("span", {class: "scale"});
    this.readout = element("p", {class: "readout", "aria-live": "polite"});
    this.area = element("div", {class: "area", tabindex: 0, role: "application",
      "aria-label": `${design.title}. Arrow keys move, Enter chooses the row's ranks.`}, this.canvas,
        this.marker);
    this.section = element("section", {id: design.id}, element("h2", {}, design.title),
      element("div", {class: "map"}, element("span", {class: "title down"}, design.rowTitle),
        rankAxis(grid, "down"), this.area, design.columnAxis,
          element("span", {class: "title"}, design.columnTitle)),
      element("p", {class: "legend"}, "0", this.scale, design.largest), this.readout);

    this.row = Math.max(grid.rows.findIndex((row) => row.includes(data.largestWeight)), 0);
    this.column = Math.max(grid.rows[this.row].indexOf(data.largestWeight), 0);
    this.point(this.row, this.column);
    this.readout.prepend("Most: ");
    this.choose = () => chooseRanks(this.row * grid.ranksPerRow, grid.ranksPerRow);
    this.area.addEventListener("mousemove", (event) => this.hover(event));
    this.area.addEventListener("click", (event) => {
      this.hover(event);
      this.choose();
    });
    this.area.addEventListener("keydown", (event) => this.press(event));
    darkScheme.addEventListener("change", () => this.paint());
    this.paint();
  }

  paint() {
    const context = this.canvas.getContext("2d");
    if (!context) return;
    this.grid.rows.forEach((row, y) => row.forEach((weight, x) => {
      context.fillStyle = scaleColour(weight / data.largestWeight);
      context.fillRect(x, y, 1, 1);
    }));
    this.scale.style.background = `linear-gradient(to right,${QUARTERS.map(scaleColour).join()})`;
  }

  /**
   * @param {number} row
   * @param {number} column
   */
  point(row, column) {
    const rows = this.grid.rows.length;
    this.row = Math.min(Math.max(row, 0), rows - 1);
    this.column = Math.min(Math.max(column, 0), this.columns - 1);
    Object.assign(this.marker.style, {
      top: `${(100 * this.row) / rows}%`, height: `${100 / rows}%`,
      left: `${(100 * this.column) / this.columns}%`, width: `${100 / this.columns}%`,
    });
    const seconds = (this.grid.largest * (this.grid.rows[this.row][this.column] || 0)) / data.largestWeight;
    this.readout.textContent = this.design.describe(this.row, this.column, seconds);
  }

  /** @param {MouseEvent} event */
  hover(event) {
    const box = this.canvas.getBoundingClientRect();
    this.point(Math.floor((this.grid.rows.length * (event.clientY - box.top)) / box.height),
      Math.floor((this.columns * (event.clientX - box.left)) / box.width));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    /** @type {Record<string, number[]>} */
    const steps = {ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1],
      Enter: [0, 0]};
    if (!steps[event.key]) return;
    event.preventDefault();
    this.point(this.row + steps[event.key][0], this.column + steps[event.key][1]);
    if (event.key === "Enter") this.choose();
  }
}

/**
 * @param {Grid} grid
 * @param {number} row
 */
function rowRanks(grid, row) {
  return ranksText(row * grid.ranksPerRow, grid.ranksPerRow);
}

/**
 * @param {Grid} grid
 * @returns {MapDesign}
 */
function heatMapDesign(grid) {
  const length = grid.secondsPerColumn * grid.rows[0].length;
  const cellSeconds = grid.secondsPerColumn * grid.ranksPerRow || 1;
  return {
    id: "heat-map", title: "When ranks waited", rowTitle: "rank", columnTitle: "time since the start",
    columnAxis: axis(QUARTERS.map((part) => secondsText(part * length))),
    largest: `${percentText(grid.largest / cellSeconds)} of the time waiting`,
    describe: (row, column, seconds) =>
      `${rowRanks(grid, row)} waited ${percentText(seconds / cellSeconds)} ` +
      `of the time at ${secondsText(column * grid.secondsPerColumn)}`,
  };
}

/**
 * @param {Grid} grid
 * @returns {MapDesign}
 */
function waitMatrixDesign(grid) {
  return {
    id: "wait-matrix", title: "Who waited for whom", rowTitle: "this rank waited",
      columnTitle: "for this rank",
    columnAxis: rankAxis(grid, "across"), largest: secondsText(grid.largest),
    describe: (row, column, seconds) =>
      `${rowRanks(grid, row)} waited ${secondsText(seconds)} for ${rowRanks(grid, column)}`,
  };
}

/**
 * @param {Grid} grid
 * @returns {MapDesign}
 */
function bytesMatrixDesign(grid) {
  return {
    id: "bytes-matrix", title: "Who sent to whom", rowTitle: "sender", columnTitle: "receiver",
    columnAxis: rankAxis(grid, "across"), largest: bytesText(grid.largest),
    describe: (row, column, bytes) =>
      `${rowRanks(grid, row)} sent ${bytesText(bytes)} to ${rowRanks(grid, column)}`,
  };
}
