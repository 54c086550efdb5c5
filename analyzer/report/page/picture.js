const LEGEND_KEYS = 10;

/**
 * What lies at a place of a picture.
 * @typedef {object} Hit
 * @property {Track} track
 * @property {number} begin
 * @property {number} end
 * @property {Label|null} label of a cell, its waiting if it has any
 * @property {string} text
 */

/** A picture with its legend, and a cursor that the mouse and the arrow keys move. */
class PictureView {
  /**
   * @param {string} help
   * @param {(hit: Hit) => void} activate
   * @param {Record<string, () => void>} keys further ones
   */
  constructor(help, activate, keys = {}) {
    this.canvas = element("canvas", {tabindex: 0, role: "application", "aria-label": help});
    this.marker = element("div", {class: "marker"});
    this.legend = element("p", {class: "legend"});
    this.readout = element("p", {class: "readout faint", "aria-live": "polite"}, help);
    this.box = element("div", {class: "picture"}, element("div", {class: "sheet"}, this.canvas, this.marker),
      this.legend, this.readout);
    /** @type {Painter|null} */
    this.painter = null;
    this.row = 0;
    this.moment = NaN;
    this.activate = () => {
      const hit = this.hit();
      if (hit) activate(hit);
    };
    this.canvas.addEventListener("pointermove", (event) => this.hover(event));
    this.canvas.addEventListener("keydown", (event) => pressKey(event, {
      ArrowUp: () => this.point(this.row - 1, this.moment),
      ArrowDown: () => this.point(this.row + 1, this.moment),
      ArrowLeft: () => this.step(-1),
      ArrowRight: () => this.step(1),
      Enter: this.activate, ...keys,
    }));
    const redraw = () => this.painter && this.show(this.painter.scene);
    darkScheme.addEventListener("change", redraw);
    addEventListener("resize", redraw);
  }

  /** @param {Scene} scene */
  show(scene) {
    const painter = this.painter = new Painter(this.canvas, scene);
    painter.paint();
    this.marker.hidden = true;
    const {labels, tracks, messages, hidden_messages: hidden} = scene.picture;
    /** @type {Map<string, {colour: Colour, area: number}>} */
    const keys = new Map();
    if (tracks.some((track) => track.cells)) keys.set(OTHER_CALLS, {colour: KIND_COLOURS.call, area: 1});
    labels.forEach((label, index) => {
      const key = keys.get(keyOf(label)) || {colour: colourOf(label), area: 0};
      key.area += painter.areas[index] * (label.kind === "computing" ? 1 : 10);
      keys.set(keyOf(label), key);
    });
    const shown = [...keys].filter(([, {area}]) => area > 0.005).sort(([, a], [, b]) => b.area - a.area);
    const marks = [
      tracks.some((track) => track.cells || track.critical) ? "▁ critical path" : "",
      messages ? "╲ message" : hidden ? `(zoom in to see ${countText(hidden, "message")})` : ""];
    this.legend.replaceChildren(...shown.slice(0, LEGEND_KEYS).map(([text, {colour}]) =>
      element("span", {class: "key"}, element("i", {style: `--fill:${cssColour(colour)}`}), text)),
    ...marks.filter(Boolean).map((text) => element("span", {class: "key"}, text)),
    scene.chain && scene.chain.origin
      ? element("span", {class: "key"}, element("i", {class: "origin"}), "where it began") : "");
  }

  /** @returns {Hit|null} */
  hit() {
    const track = this.painter && this.painter.tracks[this.row];
    if (!this.painter || !track) return null;
    const {begin, seconds, labels} = this.painter.scene.picture;
    const {slices = [], cells = []} = track;
    const offset = this.moment - begin;
    const width = (2 * seconds) / cells.length;
    const column = Math.floor(offset / width);
    if (column >= 0 && 2 * column < cells.length) {
      const cell = cellAt(cells, column);
      /** @type {[number, string][]} */
      const parts = [[cell.waiting, `waiting, mainly ${patternTitle(labels[cell.wait].pattern) || "stuck"}`],
        [cell.calls, OTHER_CALLS],
        [cell.computing, `outside MPI, mainly ${labelText(labels[cell.function], true)}`]];
      const texts = parts.filter(([share]) => share).map(([share, text]) =>
        `${share < 0.01 ? "under 1" : Math.round(100 * share)}% ${text}`);
      return {track, begin: begin + column * width, end: begin + (column + 1) * width,
        label: labels[cell.waiting ? cell.wait : cell.function], text: texts.join("; ") || "nothing"};
    }
    // Later slices are drawn over earlier ones.
    for (let at = slices.length - 3; at >= 0; at -= 3) {
      const label = labels[slices[at + 2]];
      if (!label || offset < slices[at] || offset > slices[at + 1]) continue;
      return {track, begin: begin + slices[at], end: begin + slices[at + 1], label,
        text: labelText(label, false)};
    }
    return null;
  }

  /**
   * @param {number} row
   * @param {number} moment
   */
  point(row, moment) {
    const {painter} = this;
    if (!painter || !painter.tracks.length) return;
    const {begin, end} = painter.scene;
    this.row = clamp(row, 0, painter.tracks.length - 1);
    this.moment = Number.isNaN(moment) ? (begin + end) / 2 : clamp(moment, begin, end);
    const track = painter.tracks[this.row];
    const hit = this.hit() || {begin: this.moment, end: this.moment, text: "nothing was recorded"};
    const isCut = !track.cells && Math.min(hit.begin - begin, end - hit.end) < (end - begin) * 1e-4;
    this.readout.textContent = `${trackName(track)} at ${momentText(hit.begin, (end - begin) / 1000)}, for ` +
      `${isCut ? "at least " : ""}${secondsText(hit.end - hit.begin)}: ${hit.text}`;
    this.mark(this.row, this.row, hit.begin, hit.end);
  }

  /** @param {number[]} edges the first and the last row, and two moments */
  mark(...[first, last, begin, end]) {
    const {painter} = this;
    if (!painter) return;
    const [left, right] = [begin, end].map((moment) => clamp(painter.x(moment), painter.left, painter.width));
    this.marker.hidden = false;
    Object.assign(this.marker.style, {top: `${first * painter.row + 1}px`, left: `${left}px`,
      height: `${(last - first) * painter.row + painter.bar}px`, width: `${right - left}px`});
  }

  /**
   * To the next slice, or by a fiftieth of the picture among cells.
   * @param {number} direction
   */
  step(direction) {
    this.point(this.row, this.moment);
    if (!this.painter || !this.painter.tracks.length) return;
    const {picture, begin, end} = this.painter.scene;
    const slices = picture.tracks[this.row].slices || [];
    const hit = this.hit() || {begin: this.moment, end: this.moment};
    const ahead = slices.flatMap((from, at) => (at % 3 ? [] : [picture.begin + (from + slices[at + 1]) / 2]))
      .filter((middle) => (direction > 0 ? middle > hit.end : middle < hit.begin));
    this.point(this.row, ahead.length ? (direction > 0 ? Math.min : Math.max)(...ahead)
      : this.moment + (direction * (end - begin)) / 50);
  }

  /** @param {MouseEvent} event */
  hover(event) {
    const box = this.canvas.getBoundingClientRect();
    if (!this.painter) return;
    this.point(Math.floor((event.clientY - box.top) / this.painter.row),
      this.painter.momentAt(event.clientX - box.left));
  }
}
