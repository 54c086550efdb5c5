// Draws a picture on a canvas, whose text keeps its size at any width.

const AXIS_HEIGHT = 22;
const FONT = "12px system-ui, sans-serif";
const FULL_SHARE = 255;
const FEWEST_LETTERS = 10;
const FADING = 0.6;

/**
 * @typedef {object} Scene
 * @property {Picture} picture
 * @property {number} begin
 * @property {number} end the moments at the two edges
 * @property {Chain|null} chain
 * @property {(label: Label) => boolean} isFaded
 * @property {number[]} chosenRanks in rising order
 */

/**
 * A cell's first number has four bytes of shares, and its second two labels.
 * @param {number[]} cells
 * @param {number} column
 */
function cellAt(cells, column) {
  const shares = cells[2 * column];
  const labels = cells[2 * column + 1];
  return {
    computing: (shares >>> 24) / FULL_SHARE, calls: ((shares >>> 16) & 255) / FULL_SHARE,
    waiting: ((shares >>> 8) & 255) / FULL_SHARE, critical: (shares & 255) / FULL_SHARE,
    function: Math.floor(labels / 2 ** 20), wait: labels % 2 ** 20,
  };
}

/** @param {Track} track */
function trackName(track) {
  const last = track.last_rank === undefined ? track.rank : track.last_rank;
  const thread = track.thread ? ` t${track.thread}` : "";
  const part = track.stream === undefined ? thread : ` dev${track.stream || ""}`;
  return rankLabel(rangeKey(track.rank, last - track.rank + 1)) + part;
}

/** @type {WeakMap<Picture, {look: string, canvas: HTMLCanvasElement, areas: number[]}>} */
const sheets = new WeakMap();

class Painter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Scene} scene
   */
  constructor(canvas, scene) {
    this.scene = scene;
    this.tracks = scene.picture.tracks;
    this.row = clamp(Math.floor(384 / this.tracks.length), 6, 34);
    this.bar = this.row - (this.row > 20 ? 10 : this.row > 9 ? 2 : 1);
    this.width = canvas.clientWidth;
    this.height = this.row * this.tracks.length + AXIS_HEIGHT;
    canvas.style.height = `${this.height}px`;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(this.context, {font: FONT, textBaseline: "middle", imageSmoothingEnabled: false});
    const names = this.tracks.map(trackName);
    this.left = 8 + Math.max(0, ...names.map((name) => this.context.measureText(name).width));
    this.ink = darkScheme.matches ? [240, 242, 246] : [20, 22, 28];
    this.paper = darkScheme.matches ? [26, 30, 37] : [255, 255, 255];
    this.colours = scene.picture.labels.map((label) => colourOf(label).map((value, part) =>
      (scene.isFaded(label) ? value + FADING * (this.paper[part] - value) : value)));
    /** How much of the picture each label covers. */
    this.areas = this.colours.map(() => 0);
  }

  /** @param {number} moment */
  x(moment) {
    const {begin, end} = this.scene;
    return this.left + ((moment - begin) / (end - begin)) * (this.width - this.left);
  }

  /** @param {number} x */
  momentAt(x) {
    const {begin, end} = this.scene;
    return begin + clamp((x - this.left) / (this.width - this.left), 0, 1) * (end - begin);
  }

  /** @param {number} offset into the picture */
  edge(offset) {
    return clamp(this.x(this.scene.picture.begin + offset), this.left - 2, this.width + 2);
  }

  paint() {
    const {context} = this;
    this.paintAxes();
    context.save();
    context.beginPath();
    context.rect(this.left, 0, this.width - this.left, this.height - AXIS_HEIGHT + 2);
    context.clip();
    this.paintCells();
    this.tracks.forEach((track, row) => {
      this.paintSlices(track, row * this.row + 1);
      if (track.cells) this.nameFullCells(track.cells, row * this.row + 1);
    });
    this.paintMessages();
    if (this.scene.chain) this.paintChain(this.scene.chain);
    context.restore();
  }

  paintAxes() {
    const {context, scene} = this;
    const every = Math.ceil(14 / this.row);
    Object.assign(context, {fillStyle: cssColour(this.ink), textAlign: "right"});
    let next = 0;
    this.tracks.forEach((track, row) => {
      while (scene.chosenRanks[next] < track.rank) next++;
      const isChosen = scene.chosenRanks[next] <= (track.last_rank || track.rank);
      if (isChosen) context.fillRect(this.left - 4, row * this.row + 1, 3, this.bar);
      if (row % every) return;
      context.fillText(trackName(track), this.left - 7, row * this.row + Math.max(this.bar / 2 + 1, 7));
    });
    const span = scene.end - scene.begin;
    const room = context.measureText(momentText(scene.end, span / 10)).width + 16;
    const least = (span * room) / Math.max(this.width - this.left, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) || 10);
    context.textAlign = "center";
    for (let count = 0, first = Math.ceil((data.start + scene.begin) / step); count < 50; count++) {
      const moment = (first + count) * step - data.start;
      if (!(moment <= scene.end)) break;
      const text = momentText(moment, step);
      const half = context.measureText(text).width / 2;
      context.fillRect(this.x(moment), this.height - AXIS_HEIGHT, 1, 5);
      const x = Math.min(this.x(moment), this.width - half);
      if (this.x(moment) - x < 10) context.fillText(text, x, this.height - 8);
    }
  }

  /** A zoom first stretches the picture at hand, whose cells need not be painted again. */
  paintCells() {
    const {picture} = this.scene;
    const columns = Math.max(0, ...this.tracks.map((track) => (track.cells || []).length / 2));
    if (!columns) return;
    const look = String([this.ink, this.colours]);
    let sheet = sheets.get(picture);
    if (!sheet || sheet.look !== look) sheet = {look, canvas: this.sheetOf(columns), areas: this.areas};
    sheets.set(picture, sheet);
    this.areas = [...sheet.areas];
    const [left, right] = [picture.begin, picture.begin + picture.seconds].map((moment) => this.x(moment));
    this.context.drawImage(sheet.canvas, left, 1, right - left, sheet.canvas.height);
  }

  /**
   * Each cell is a stack of its shares, or in a thin bar their blend. Pixels are set one by one, which is
   * far faster than rectangles.
   * @param {number} columns
   */
  sheetOf(columns) {
    const {bar, paper, ink} = this;
    const image = new ImageData(columns, this.row * this.tracks.length);
    const pixels = image.data;
    const words = new Uint32Array(pixels.buffer);
    const levels = bar > 6 ? bar : 1;
    const grey = KIND_COLOURS.call;
    const strip = bar > 12 ? 3 : bar > 6 ? 2 : 1;
    this.tracks.forEach(({cells}, row) => {
      for (let column = 0; cells && column < columns; column++) {
        const cell = cellAt(cells, column);
        const [own, wait] = [this.colours[cell.function], this.colours[cell.wait]];
        this.areas[cell.function] += cell.computing / columns;
        this.areas[cell.wait] += cell.waiting / columns;
        for (let y = 0; y < bar; y++) {
          const marked = y >= bar - strip && cell.critical ? 0.25 + 0.75 * cell.critical : 0;
          const at = 4 * ((row * this.row + y) * columns + column);
          if (y && levels === 1 && !marked) {
            words[at / 4] = words[at / 4 - columns];
            continue;
          }
          const level = y % levels;
          const computing = clamp(cell.computing * levels - level, 0, 1);
          const busy = clamp((cell.computing + cell.calls) * levels - level, 0, 1);
          const all = clamp((cell.computing + cell.calls + cell.waiting) * levels - level, 0, 1);
          for (let part = 0; part < 3; part++) {
            const value = computing * own[part] + (busy - computing) * grey[part] +
              (all - busy) * wait[part] + (1 - all) * paper[part];
            pixels[at + part] = value + marked * (ink[part] - value);
          }
          pixels[at + 3] = 255;
        }
      }
    });
    const sheet = element("canvas", {width: image.width, height: image.height});
    /** @type {CanvasRenderingContext2D} */ (sheet.getContext("2d")).putImageData(image, 0, 0);
    return sheet;
  }

  /**
   * Writes a label into its bar, if enough of it fits.
   * @param {number[]} place the label, the bar's two ends, and its top
   */
  name(...[label, left, right, y]) {
    const {context, bar} = this;
    if (bar < 14 || right - left < 36) return;
    const text = labelText(this.scene.picture.labels[label], true);
    const fits = Math.floor((text.length * (right - left - 8)) / context.measureText(text).width);
    if (fits < Math.min(text.length, FEWEST_LETTERS)) return;
    context.fillStyle = inkOn(this.colours[label]);
    context.fillText(fits < text.length ? `${text.slice(0, fits - 2)}…` : text, (left + right) / 2,
      y + bar / 2, right - left);
  }

  /**
   * One long call or function keeps its name among many short ones.
   * @param {number[]} cells
   * @param {number} y
   */
  nameFullCells(cells, y) {
    const columns = cells.length / 2;
    const width = this.scene.picture.seconds / columns;
    const labelAt = (/** @type {number} */ column) => {
      const cell = cellAt(cells, column);
      return cell.waiting === 1 ? cell.wait : cell.computing === 1 ? cell.function : -1;
    };
    for (let first = 0, end = 0; this.bar >= 14 && first < columns; first = end) {
      const label = labelAt(first);
      while (end < columns && labelAt(end) === label) end++;
      if (label >= 0) this.name(label, this.edge(first * width), this.edge(end * width), y);
    }
  }

  /**
   * @param {Track} track
   * @param {number} y
   */
  paintSlices({slices = [], critical = []}, y) {
    const {context, bar} = this;
    const styles = this.colours.map(cssColour);
    for (let at = 0; at < slices.length; at += 3) {
      const [left, right, label] = [this.edge(slices[at]), this.edge(slices[at + 1]), slices[at + 2]];
      this.areas[label] += (right - left) / this.width;
      context.fillStyle = styles[label] || "transparent";
      context.fillRect(left, y, Math.max(right - left - (right - left > 6 ? 0.5 : 0), 0.3), bar);
      if (styles[label]) this.name(label, left, right, y);
    }
    context.fillStyle = cssColour(this.ink);
    for (let at = 0; at < critical.length; at += 2) {
      const left = this.edge(critical[at]);
      context.fillRect(left, y + bar - (bar > 20 ? 0 : 2), this.edge(critical[at + 1]) - left, 2);
    }
  }

  paintMessages() {
    const {context} = this;
    const {begin, messages = []} = this.scene.picture;
    Object.assign(context, {strokeStyle: cssColour(this.ink), lineWidth: 1});
    for (const {sender, receiver, sent, received} of messages) {
      const [from, to] = [this.x(begin + sent), this.x(begin + received)];
      // Those that lay unread for long would hatch the bars.
      context.globalAlpha = from < this.left || to > this.width
        ? 0.1 : clamp(40 / messages.length, 0.2, 0.55);
      context.beginPath();
      context.moveTo(from, sender * this.row + this.bar / 2);
      context.lineTo(to, receiver * this.row + this.bar / 2);
      context.stroke();
    }
    context.globalAlpha = 1;
  }

  /**
   * The top of the thread's bar, or NaN.
   * @param {Thread|null} thread
   */
  topOf(thread) {
    const row = this.tracks.findIndex((track) => thread && (track.last_rank === undefined
      ? track.rank === thread.rank && (track.thread || 0) === thread.thread
      : track.rank <= thread.rank && thread.rank <= track.last_rank));
    return row < 0 ? NaN : row * this.row + 1;
  }

  /**
   * @param {number} y
   * @param {number} begin
   * @param {number} end
   */
  outline(y, begin, end) {
    const [left, right] = [begin, end].map((moment) => this.edge(moment - this.scene.picture.begin));
    this.context.strokeRect(left, y, Math.max(right - left, 2), this.bar);
  }

  /** @param {Chain} chain */
  paintChain({hops, origin}) {
    const {context, bar} = this;
    Object.assign(context,
      {strokeStyle: cssColour(this.ink), fillStyle: cssColour(this.ink), lineWidth: 1.5});
    for (const hop of hops) {
      const [from, to] = [this.topOf(hop.late), this.topOf(hop.waiter)];
      const [x1, x2] = [this.x(hop.lateTime), this.x(hop.time + hop.seconds)];
      const down = from < to ? 1 : -1;
      const tip = to + bar / 2 - (down * bar) / 4;
      this.outline(to, hop.time, hop.time + hop.seconds);
      if (from === to || Number.isNaN(from + to)) continue;
      context.stroke(new Path2D(`M${x1} ${from + bar / 2}L${x2} ${tip}`));
      context.fill(new Path2D(`M${x2} ${tip}l-5 ${-9 * down}h10z`));
      context.fill(new Path2D(`M${x1 - 4} ${from + bar / 2}a4 4 0 1 0 0 -.1z`));
    }
    Object.assign(context, {strokeStyle: "#e0245e", lineWidth: 3});
    if (origin) this.outline(this.topOf(origin.thread), origin.begin, origin.end);
  }
}
