"use strict";

/** @type {PageData} */
const data = JSON.parse(byId("data").textContent || "");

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
  return values.reduce((total, value) => total + value, 0);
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

/** @param {number} share */
function percentText(share) {
  return `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;
}

/**
 * @param {number} first
 * @param {number} count
 */
function ranksText(first, count) {
  const last = Math.min(first + count, data.ranks) - 1;
  return last > first ? `ranks ${first}–${last}` : `rank ${first}`;
}

/**
 * @param {Code|null} code
 * @param {string} caption
 */
function codeView(code, caption) {
  if (!code) return "";
  const lines = code.lines.map((text, index) => {
    const number = code.first + index;
    return element(number === code.line ? "mark" : "span", {}, `${String(number).padStart(5)}  ${text}\n`);
  });
  return element("figure", {class: "code"}, element("figcaption", {}, caption + code.name),
    element("pre", {}, ...lines));
}
