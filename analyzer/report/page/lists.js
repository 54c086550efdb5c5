// The ranks and the functions, in tables that can be searched and sorted.

const LISTED_ROWS = 100;

/**
 * @typedef {object} ListRow
 * @property {string} key what choosing it selects
 * @property {string} label
 * @property {(number|null)[]} values seconds; null where they are not known
 */

/**
 * @typedef {object} ListDesign
 * @property {"ranks"|"function"} part
 * @property {string} title
 * @property {string} hint
 * @property {string[]} columns
 * @property {ListRow[]} rows
 * @property {(query: string) => (row: ListRow) => boolean} search
 * @property {(key: string) => void} choose
 */

class ListView {
  /** @param {ListDesign} design */
  constructor(design) {
    this.design = design;
    this.order = 1;
    this.falls = true;
    this.query = element("input", {type: "search", placeholder: design.hint, autocomplete: "off",
      "aria-label": `Search the ${design.title.toLowerCase()}`});
    this.query.addEventListener("input", () => this.show());
    this.heads = design.columns.map((title, column) =>
      element("th", {class: column ? "figure" : ""}, button(title, () => {
        this.falls = column === this.order ? !this.falls : column > 0;
        this.order = column;
        this.show();
      })));
    this.body = element("tbody", {});
    this.count = element("p", {class: "faint", "aria-live": "polite"});
    this.section = element("section", {id: `${design.part}-list`},
      element("div", {class: "toolbar"}, element("h2", {}, design.title), this.query),
      element("div", {class: "list"},
        element("table", {}, element("thead", {}, element("tr", {}, ...this.heads)), this.body)), this.count);
    // Tab reaches the first row, and the arrow keys the others.
    this.body.addEventListener("keydown", (event) => {
      const buttons = [...this.body.querySelectorAll("button")];
      const at = buttons.findIndex((each) => each === event.target);
      const step = (/** @type {number} */ by) => () => buttons[clamp(at + by, 0, buttons.length - 1)].focus();
      pressKey(event, {ArrowDown: step(1), ArrowUp: step(-1)});
    });
    this.show();
    onSelection([design.part], () => this.mark());
  }

  show() {
    const {design, order} = this;
    const rows = design.rows.filter(design.search(this.query.value.trim().toLowerCase()));
    if (order) rows.sort((a, b) => (a.values[order - 1] || 0) - (b.values[order - 1] || 0));
    if (this.falls) rows.reverse();
    this.heads.forEach((head, column) =>
      head.setAttribute("aria-sort", column !== order ? "none" : this.falls ? "descending" : "ascending"));
    this.body.replaceChildren(...rows.slice(0, LISTED_ROWS).map((row, index) => element("tr", {},
      element("td", {},
        button(row.label, () => design.choose(row.key), {value: row.key, tabindex: index && -1})),
      ...row.values.map((value) =>
        element("td", {class: "figure"}, value === null ? "excluded" : secondsText(value))))));
    this.count.textContent = rows.length > LISTED_ROWS
      ? `The first ${LISTED_ROWS} of ${rows.length.toLocaleString("en")}.`
      : rows.length ? "" : "Nothing matches.";
    this.mark();
  }

  mark() {
    for (const each of this.body.querySelectorAll("button")) {
      each.setAttribute("aria-pressed", String(each.value === selection[this.design.part]));
    }
  }
}

/** @returns {ListDesign} */
function rankListDesign() {
  const titles = new Map([["cause", "caused waiting"], ["waiting", "waited"],
    ["critical_path", "critical path"], ["profile", "all time"]]);
  const known = [...titles.keys()].filter((id) => metricOf(id).id === id)
    .map((pattern) => ({metric: metricOf(pattern), ...secondsByRank({...NOTHING, pattern})}));
  const width = Math.min(...known.map((column) => column.width));
  const columns = known.filter((column) => column.width === width &&
    (column.metric.id !== "profile" || known.length === 1));
  const hasHosts = data.hosts.length > 1 && width === 1;
  return {
    part: "ranks", title: "Ranks", hint: hasHosts ? "7, 0-15, or a host" : "7, or 0-15",
    columns: ["rank", ...columns.map(({metric}) => titles.get(metric.id) || "")],
    rows: (columns.length ? columns[0].seconds : []).map((_, bin) => {
      const key = rangeKey(bin * width, width);
      return {
        key, label: rankLabel(key) + (hasHosts ? ` (${hosts[bin]})` : ""),
        values: columns.map(({metric, seconds}) =>
          (isExcluded(metric, bin * width, width) ? null : seconds[bin])),
      };
    }),
    search: (query) => {
      const list = query.replace(/^ranks?|\s/g, "");
      if (!/^\d[\d,-]*$/.test(list)) return (row) => row.label.toLowerCase().includes(query);
      const bins = new Set(binsOf(ranksOf(list) || [], width));
      return (row) => bins.has(parseInt(row.key) / width);
    },
    choose: (ranks) => chooseAnew({ranks}),
  };
}

/** The sampled functions and the MPI functions. Without samples, those of the call paths stand in. */
function functionRows() {
  const rows = new Map(data.functions.map((row) => [row.name, row]));
  const sampled = new Set(rows.keys());
  for (const metric of metrics.filter(({id}) => id === "profile" || id === "cause")) {
    for (const site of metric.sites) {
      const path = site.path.slice(0, site.depth).concat(site.call < 0 ? [] : [site.call]);
      for (const id of new Set(sampled.size ? path.filter((name) => name === site.call) : path)) {
        const name = data.names[id];
        if (sampled.has(name)) continue;
        const row = rows.get(name) || {name, source: "", self: 0, total: 0, caused: 0, code: null};
        rows.set(name, row);
        row[metric.id === "cause" ? "caused" : "total"] += site.seconds;
        row.self += metric.id === "profile" && id === path[path.length - 1] ? site.seconds : 0;
      }
    }
  }
  return [...rows.values()].sort((a, b) => a.name.localeCompare(b.name));
}

function functionList() {
  const functions = functionRows();
  const hasCauses = metricOf("cause").id === "cause";
  const named = (/** @type {string} */ name) => functions.find((row) => row.name === name);
  const list = new ListView({
    part: "function", title: "Functions", hint: "a name or a file",
    columns: ["function", "self", "total", ...(hasCauses ? ["caused waiting"] : [])],
    rows: functions.map((row) => ({
      key: row.name, label: row.name + (row.source && ` (${row.source})`),
      values: [row.self, row.total, ...(hasCauses ? [row.caused] : [])],
    })),
    search: (query) => (row) => row.label.toLowerCase().includes(query),
    choose: (name) => {
      const isListed = (/** @type {string} */ pattern) =>
        chosenSites({...NOTHING, pattern, function: name}).length;
      chooseAnew({function: name, call: "",
        pattern: [selection.pattern, "cause", "profile"].find(isListed) || ""});
    },
  });
  const code = element("div", {});
  list.section.append(code);
  onSelection(["function"], () => {
    const row = named(selection.function);
    code.replaceChildren(codeView(data.quotes, row ? row.code : null, "Its hottest line: "));
  });
  return functions.length ? list.section : "";
}
