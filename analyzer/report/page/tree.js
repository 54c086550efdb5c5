/**
 * @typedef {object} TreeNode
 * @property {string} key unique in its tree
 * @property {string} label
 * @property {number} seconds
 * @property {boolean} [excluded] from the report, so that its seconds are not known
 * @property {TreeNode[]} children
 * @property {boolean} open until the reader says otherwise
 */

/** A tree of rows with bars. Selection follows the focus, by mouse or by arrow keys. */
class Tree {
  /**
   * @param {string} id
   * @param {string} title
   * @param {(key: string) => void} select
   */
  constructor(id, title, select) {
    this.select = select;
    this.list = element("div", {id, class: "tree", role: "tree", "aria-label": title, tabindex: 0});
    this.panel = element("div", {class: "panel"}, element("h3", {}, title), this.list);
    /** @type {Map<string, boolean>} */
    this.opened = new Map();
    /** @type {{node: TreeNode, parent: string|undefined}[]} */
    this.rows = [];
    /** @type {TreeNode[]} */
    this.roots = [];
    this.selected = "";
    // With many even rows, bars that show shares of the whole would all be slivers.
    this.comparesSiblings = false;
    this.list.addEventListener("keydown", (event) => this.press(event));
  }

  /**
   * @param {TreeNode[]} roots
   * @param {string} selected
   */
  show(roots, selected) {
    Object.assign(this, {roots, selected, rows: []});
    // Nothing here reads the layout, so the list keeps its scroll position.
    this.list.replaceChildren();
    this.list.removeAttribute("aria-activedescendant");
    const whole = Math.max(...roots.map((root) => root.seconds));
    for (const root of roots) this.add(root, undefined, 1, whole);
  }

  /** @param {TreeNode} node */
  isOpen(node) {
    return node.children.length > 0 && (this.opened.has(node.key) ? this.opened.get(node.key) : node.open);
  }

  /**
   * @param {TreeNode} node
   * @param {string|undefined} parent
   * @param {number} level
   * @param {number} whole the seconds of a full bar
   */
  add(node, parent, level, whole) {
    const open = Boolean(this.isOpen(node));
    const twisty = element("span", {class: "twisty"}, node.children.length ? (open ? "▾" : "▸") : "");
    const width = whole > 0 ? (100 * node.seconds) / whole : 0;
    const row = element("div", {
      id: `${this.list.id}-${this.rows.length}`, role: "treeitem", "aria-level": level, title: node.label,
      "aria-selected": String(node.key === this.selected), class: node.seconds > 0 ? "row" : "row empty",
      style: `padding-left:${Math.min(level - 1, 12) * 0.8}em`,
    }, twisty, element("span", {class: "name"}, node.label),
    element("span", {class: "value"}, node.excluded ? "excluded" : secondsText(node.seconds)),
    element("span", {class: "bar"}, element("span", {style: `width:${width}%`})));
    if (node.children.length) row.setAttribute("aria-expanded", String(open));
    if (node.key === this.selected) this.list.setAttribute("aria-activedescendant", row.id);
    row.addEventListener("click", (event) =>
      event.target === twisty && node.children.length ? this.setOpen(node, !open) : this.select(node.key));
    this.rows.push({node, parent});
    this.list.append(row);
    if (!open) return;
    const full = this.comparesSiblings ? Math.max(...node.children.map((child) => child.seconds)) : whole;
    for (const child of node.children) this.add(child, node.key, level + 1, full);
  }

  /**
   * @param {TreeNode} node
   * @param {boolean} open
   */
  setOpen(node, open) {
    this.opened.set(node.key, open);
    this.show(this.roots, this.selected);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (!this.rows.length) return;
    const index = Math.max(this.rows.findIndex((row) => row.node.key === this.selected), 0);
    const {node, parent} = this.rows[index];
    const last = this.rows.length - 1;
    const go = (/** @type {number} */ to) => this.select(this.rows[clamp(to, 0, last)].node.key);
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowDown: () => go(index + 1),
      ArrowUp: () => go(index - 1),
      Home: () => go(0),
      End: () => go(last),
      ArrowRight: () => (this.isOpen(node) ? go(index + 1) : this.setOpen(node, true)),
      ArrowLeft: () => (this.isOpen(node) ? this.setOpen(node, false) : this.select(parent || node.key)),
      Enter: () => this.setOpen(node, !this.isOpen(node)),
    };
    if (!pressKey(event, actions)) return;
    const row = this.list.querySelector("[aria-selected=true]");
    if (row) row.scrollIntoView({block: "nearest"});
  }
}
