"use strict";

/** @type {PageData} */
const data = JSON.parse(byId("data").textContent || "");

const darkScheme = matchMedia("(prefers-color-scheme: dark)");

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Strings among the children become text, never markup.
 * @template {Element} E
 * @param {E} node
 * @param {Record<string, string|number>} attributes
 * @param {(Node|string)[]} children
 */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Record<string, string|number>} attributes
 * @param {(Node|string)[]} children
 */
function element(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Record<string, string|number>} attributes
 * @param {(Node|string)[]} children
 */
function shape(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {number[]} values */
function sum(values) {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/** @param {number} seconds */
function secondsText(seconds) {
  const size = Math.abs(seconds);
  if (size < 0.5e-9) return "0 s";
  if (size >= 99.95) return `${Math.round(seconds).toLocaleString("en")} s`;
  if (size >= 0.9995) return `${seconds.toPrecision(3)} s`;
  if (size >= 0.9995e-3) return `${(seconds * 1e3).toPrecision(3)} ms`;
  return size >= 0.9995e-6 ? `${(seconds * 1e6).toPrecision(3)} µs` : `${Math.round(seconds * 1e9)} ns`;
}

/** @param {number} bytes */
function bytesText(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  const unit = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** unit).toPrecision(3))} ${units[unit]}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
function countText(count, noun) {
  return `${Math.round(count).toLocaleString("en")} ${noun}${Math.round(count) === 1 ? "" : "s"}`;
}

/** @param {number} share */
function percentText(share) {
  return `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;
}

/**
 * With the digits that tell moments `step` seconds apart.
 * @param {number} moment as the result counts it
 * @param {number} step
 */
function momentText(moment, step) {
  const seconds = data.start + moment;
  const [size, unit] = data.start + data.wall < 1 ? [1e-3, "ms"] : [1, "s"];
  return `${(seconds / size).toFixed(clamp(Math.ceil(-Math.log10(step / size) - 1e-9), 0, 9))} ${unit}`;
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
  return Math.max(Math.min(value, most), least);
}

/** @param {number[]} values */
function indexOfLargest(values) {
  return values.reduce((best, value, index) => (value > values[best] ? index : best), 0);
}

/** @param {number[]} codes four digits each, after their exponent from -12 */
function unpack(codes) {
  return codes.map((code) => (code % 1e4) * 10 ** (Math.floor(code / 1e4) - 15));
}

/**
 * @param {string} label
 * @param {() => void} action
 * @param {Record<string, string|number>} attributes
 */
function button(label, action, attributes = {}) {
  const node = element("button", attributes, label);
  node.addEventListener("click", action);
  return node;
}

/**
 * Runs the action for the event's key, unless that is one of the browser's, such as Alt+Left.
 * @param {KeyboardEvent} event
 * @param {Record<string, () => void>} actions
 */
function pressKey(event, actions) {
  const action = (event.shiftKey && actions[`Shift+${event.key}`]) || actions[event.key];
  if (!action || event.altKey || event.ctrlKey || event.metaKey) return false;
  event.preventDefault();
  action();
  return true;
}

/**
 * @param {Code[]} quotes
 * @param {number|null} index
 * @param {string} caption
 */
function codeView(quotes, index, caption) {
  if (index === null) return "";
  const code = quotes[index];
  const indent = Math.min(...code.lines.filter((text) => text.trim()).map((text) => text.search(/\S/)));
  const lines = code.lines.map((text, offset) => {
    const number = code.first + offset;
    return element(number === code.line ? "mark" : "span", {},
      `${String(number).padStart(5)}  ${text.slice(indent)}`);
  });
  return element("figure", {class: "code"}, element("figcaption", {}, caption + code.name),
    element("pre", {}, ...lines));
}
