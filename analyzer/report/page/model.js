// Seconds by metric, call path and rank, and the three trees that show one dimension each.

const ALL = "all";
const LISTED_BINS = 64;
const BINS_PER_GROUP = 32;

/** @typedef {{metric: string, call: string, ranks: string}} Choice a key from each tree */

/** @type {Metric} */
const allWaiting = {
  id: "waiting", parent: "", waiting: false, title: "Waiting", advice: "", worst: [],
  meaning: "Time that ranks spent waiting for other ranks.",
  sites: data.metrics.filter((metric) => metric.waiting).flatMap((metric) => metric.sites),
};
const metrics = allWaiting.sites.length ? [allWaiting, ...data.metrics] : data.metrics;

/** @param {string} id */
function metricOf(id) {
  return metrics.find((metric) => metric.id === id) || allWaiting;
}

/** @param {Site} site */
function callKey(site) {
  return [ALL, ...site.path].join("/");
}

/**
 * @param {Site} site
 * @param {string} call
 */
function isUnder(site, call) {
  return `${callKey(site)}/`.startsWith(`${call}/`);
}

/**
 * A key of the rank tree is "all", "bins FIRST COUNT" or "host NAME". Null stands for all bins.
 * @param {string} key
 */
function binsOf(key) {
  if (key === ALL) return null;
  if (key.startsWith("host ")) {
    return [...data.hosts.keys()].filter((bin) => key === `host ${data.hosts[bin]}`);
  }
  const [first, count] = key.split(" ").slice(1).map(Number);
  return Array.from({length: Math.max(Math.min(count, data.bins - first), 0)}, (_, index) => first + index);
}

/** @param {string} key */
function rankLabel(key) {
  if (key === ALL) return "all ranks";
  if (key.startsWith("host ")) return key;
  const [first, count] = key.split(" ").slice(1).map(Number);
  return ranksText(first * data.binRanks, count * data.binRanks);
}

/**
 * @param {Site} site
 * @param {number[]|null} bins
 */
function secondsOf(site, bins) {
  return bins ? (site.seconds * sum(bins.map((bin) => site.weights[bin]))) / (sum(site.weights) || 1)
    : site.seconds;
}

/** @param {Choice} choice */
function chosenSites(choice) {
  return metricOf(choice.metric).sites.filter((site) => isUnder(site, choice.call));
}

/** @param {Choice} choice */
function chosenSeconds(choice) {
  const bins = binsOf(choice.ranks);
  return sum(chosenSites(choice).map((site) => secondsOf(site, bins)));
}

/** @param {Choice} choice */
function metricTree(choice) {
  const parentOf = (/** @type {Metric} */ metric) => (metric.waiting ? allWaiting.id : metric.parent);
  /** @type {TreeNode[]} */
  const nodes = metrics.map((metric) => ({
    key: metric.id, label: metric.title, seconds: chosenSeconds({...choice, metric: metric.id}),
    children: [], open: true,
  }));
  return nodes.filter((node, index) => {
    const parent = nodes.find((other) => other !== node && other.key === parentOf(metrics[index]));
    if (parent) parent.children.push(node);
    return !parent;
  });
}

/** @param {Choice} choice */
function callTree(choice) {
  const bins = binsOf(choice.ranks);
  /** @type {TreeNode} */
  const root = {key: ALL, label: "all code", seconds: 0, children: [], open: true};
  const nodes = new Map([[ALL, root]]);
  for (const site of metricOf(choice.metric).sites) {
    const seconds = secondsOf(site, bins);
    root.seconds += seconds;
    site.path.reduce((parent, name) => {
      const key = `${parent.key}/${name}`;
      const node = nodes.get(key) || {key, label: data.names[name], seconds: 0, children: [], open: false};
      if (!nodes.has(key)) parent.children.push(node);
      nodes.set(key, node);
      node.seconds += seconds;
      return node;
    }, root);
  }
  for (const node of nodes.values()) {
    node.children.sort((a, b) => b.seconds - a.seconds);
    node.open = node.seconds >= 0.1 * root.seconds || choice.call.startsWith(`${node.key}/`);
  }
  return [root];
}

/** @param {Choice} choice */
function secondsByBin(choice) {
  /** @type {number[]} */
  const seconds = new Array(data.bins).fill(0);
  for (const site of chosenSites(choice)) {
    const scale = site.seconds / (sum(site.weights) || 1);
    site.weights.forEach((weight, bin) => (seconds[bin] += scale * weight));
  }
  return seconds;
}

/** The keys of the level between all ranks and single bins; none for a small run on one host. */
function rankGroups() {
  const hosts = [...new Set(data.hosts)];
  if (hosts.length > 1) return hosts.map((host) => `host ${host}`);
  const count = data.bins > LISTED_BINS ? Math.ceil(data.bins / BINS_PER_GROUP) : 0;
  return Array.from({length: count}, (_, group) => `bins ${group * BINS_PER_GROUP} ${BINS_PER_GROUP}`);
}

/**
 * @param {Choice} choice
 * @param {number[]} seconds by bin
 * @returns {TreeNode[]}
 */
function rankTree(choice, seconds) {
  const leaves = seconds.map((value, bin) =>
    ({key: `bins ${bin} 1`, label: rankLabel(`bins ${bin} 1`), seconds: value, children: [], open: false}));
  const groups = rankGroups().map((key) => {
    const children = (binsOf(key) || []).map((bin) => leaves[bin]);
    const open = data.bins <= LISTED_BINS || children.some((child) => child.key === choice.ranks);
    return {key, label: rankLabel(key), seconds: sum(children.map((child) => child.seconds)), children, open};
  });
  const total = chosenSeconds({...choice, ranks: ALL});
  return [{key: ALL, label: "all ranks", seconds: total, children: groups.length ? groups : leaves,
    open: true}];
}
