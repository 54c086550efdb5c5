// Seconds by metric, call path and rank, and the three trees that show one dimension each.

const ALL = "all";
const LISTED_BINS = 64;
const BINS_PER_GROUP = 32;

/** @typedef {{metric: string, call: string, ranks: string}} Choice a key from each tree */

/** @type {Metric} */
const allWaiting = {
  id: "waiting", parent: "", waiting: false, threads: false, title: "Waiting", advice: "", worst: [],
  meaning: "Time that ranks spent waiting for other ranks.",
  sites: data.metrics.filter((metric) => metric.waiting).flatMap((metric) => metric.sites),
};
/** @type {Metric} */
const threadWaiting = {
  ...allWaiting, id: "threads", title: "Waiting between threads",
  meaning: "Time that OpenMP threads waited or stood idle, summed over the threads.",
  sites: data.metrics.filter((metric) => metric.threads).flatMap((metric) => metric.sites),
};
const metrics = [...[allWaiting, threadWaiting].filter((metric) => metric.sites.length), ...data.metrics];

/** @param {string} id */
function metricOf(id) {
  return metrics.find((metric) => metric.id === id) || allWaiting;
}

/** @param {Metric} metric */
function parentOf(metric) {
  if (metric.parent) return metric.parent;
  return metric.waiting ? allWaiting.id : metric.threads ? threadWaiting.id : "";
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
 * A key of the rank tree is "all", "host NAME", "bins FIRST COUNT", or that with a thread's number after it.
 * Null stands for all bins.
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

/** @type {Map<number, PageData["threads"]>} */
const threadsOfRank = new Map();
for (const thread of data.threads) {
  threadsOfRank.set(thread.rank, [...(threadsOfRank.get(thread.rank) || []), thread]);
}

/**
 * A thread's time is known by pattern only, so choosing a thread chooses its rank.
 * @param {Choice} choice
 * @param {number} rank
 * @returns {TreeNode[]}
 */
function threadNodes(choice, rank) {
  const ids = metrics
    .filter((metric) => metric.id === choice.metric || (!metric.parent && parentOf(metric) === choice.metric))
    .map((metric) => metric.id);
  const threads = choice.call === ALL ? threadsOfRank.get(rank) || [] : [];
  const nodes = threads.map(({thread, seconds}) => ({
    key: `bins ${rank} 1 ${thread}`, label: `thread ${thread}`, children: [], open: false,
    seconds: sum(ids.map((id) => seconds[id] || 0)),
  }));
  return nodes.some((node) => node.seconds > 0) ? nodes : [];
}

/**
 * @param {Choice} choice
 * @param {number[]} seconds by bin
 * @returns {TreeNode[]}
 */
function rankTree(choice, seconds) {
  const leaves = seconds.map((value, bin) => {
    const key = `bins ${bin} 1`;
    const open = data.ranks === 1 || choice.ranks.startsWith(`${key} `);
    return {key, label: rankLabel(key), seconds: value, children: threadNodes(choice, bin), open};
  });
  const groups = rankGroups().map((key) => {
    const children = (binsOf(key) || []).map((bin) => leaves[bin]);
    const open = data.bins <= LISTED_BINS ||
      children.some((child) => child.open || child.key === choice.ranks);
    return {key, label: rankLabel(key), seconds: sum(children.map((child) => child.seconds)), children, open};
  });
  const total = chosenSeconds({...choice, ranks: ALL});
  return [{key: ALL, label: "all ranks", seconds: total, children: groups.length ? groups : leaves,
    open: true}];
}
