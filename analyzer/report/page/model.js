// Seconds by metric, call path, function and rank, and the three trees that show one dimension each.

const LISTED_RANKS = 64;
const RANKS_PER_GROUP = 32;
const LISTED_HOSTS = 256;

for (const metric of data.metrics) {
  if (metric.byRank) metric.byRank = unpack(metric.byRank);
  for (const site of metric.sites) site.bins = unpack(site.bins);
}

/**
 * @param {string} id
 * @param {string} title
 * @param {string} meaning
 * @param {Metric[]} parts
 * @returns {Metric[]}
 */
function sumOfMetrics(id, title, meaning, parts) {
  if (!parts.length) return [];
  const sites = parts.flatMap((part) => part.sites);
  const lists = parts.flatMap((part) => (part.byRank ? [part.byRank] : []));
  const byRank = lists.length === parts.length
    ? allRanks.map((rank) => sum(lists.map((list) => list[rank]))) : undefined;
  return [{id, title, meaning, sites, byRank, whole: parts[0].whole, parent: "", waiting: false,
    threads: false, advice: "", worst: []}];
}

const metrics = [
  ...sumOfMetrics("waiting", "Waiting", "Time that ranks spent waiting for other ranks.",
    data.metrics.filter((metric) => metric.waiting)),
  ...sumOfMetrics("threads", "Waiting between threads",
    "Time that OpenMP threads waited or stood idle, summed over the threads.",
    data.metrics.filter((metric) => metric.threads)),
  ...data.metrics,
];

/**
 * The first stands in for an unknown one.
 * @param {string} id
 */
function metricOf(id) {
  return metrics.find((metric) => metric.id === id) || metrics[0] || {title: id, sites: [], worst: []};
}

/** @param {Metric} metric */
function parentOf(metric) {
  return metric.parent || (metric.waiting ? "waiting" : metric.threads ? "threads" : "");
}

/**
 * Causes and the critical path may lie on ranks that --ranks left out.
 * @param {Metric} metric
 * @param {number} first
 * @param {number} count
 */
function isExcluded(metric, first, count) {
  return !["cause", "critical_path"].includes(metric.id) &&
    reportedBefore[Math.min(first + count, data.ranks)] === reportedBefore[first];
}

/** @param {Site} site */
function callKey(site) {
  return site.path.join(".");
}

/** @param {Choice} choice */
function siteOf(choice) {
  return metricOf(choice.pattern).sites.find((site) => callKey(site) === choice.call);
}

/** @param {Choice} choice */
function callLabel(choice) {
  const site = siteOf(choice);
  return site ? site.label : (choice.call && data.names[Number(choice.call.split(".").pop())]) || "all code";
}

/**
 * How much of a site is the function's: all if that is on its path, or else what the samples blame on it.
 * @param {Site} site
 * @param {string} name
 */
function shareOfFunction(site, name) {
  if (!name || [...site.path, site.call].some((id) => data.names[id] === name)) return 1;
  return sum(site.blamed.map(([id, seconds]) => (data.names[id] === name ? seconds : 0))) / site.seconds || 0;
}

/**
 * The sites of a choice, each with its share.
 * @param {Choice} choice
 */
function chosenSites(choice) {
  return metricOf(choice.pattern).sites
    .filter((site) => !choice.call || `${callKey(site)}.`.startsWith(`${choice.call}.`))
    .map((site) => ({site, share: shareOfFunction(site, choice.function)})).filter(({share}) => share > 0);
}

/**
 * The seconds of each rank where those are known, and else of each bin.
 * @param {Choice} choice
 */
function secondsByRank(choice) {
  const {byRank} = metricOf(choice.pattern);
  if (byRank && !choice.call && !choice.function) return {width: 1, seconds: byRank};
  /** @type {number[]} */
  const seconds = new Array(data.bins).fill(0);
  for (const {site, share} of chosenSites(choice)) {
    site.bins.forEach((value, bin) => (seconds[bin] += share * value));
  }
  return {width: data.binRanks, seconds};
}

/**
 * @param {number[]} ranks in rising order
 * @param {number} width
 */
function binsOf(ranks, width) {
  if (width === 1) return ranks;
  const bins = [];
  for (let at = 0, end = 0; at < ranks.length; at++) {
    if (ranks[at] < end) continue;
    const bin = Math.floor(ranks[at] / width);
    bins.push(bin);
    end = (bin + 1) * width;
  }
  return bins;
}

/**
 * @param {number[]} values
 * @param {number[]} places
 */
function sumAt(values, places) {
  let total = 0;
  for (const place of places) total += values[place];
  return total;
}

/**
 * @param {Choice} choice
 * @param {number[]|null} ranks
 */
function chosenSeconds(choice, ranks) {
  if (!ranks) return sum(chosenSites(choice).map(({site, share}) => share * site.seconds));
  const {width, seconds} = secondsByRank(choice);
  return sumAt(seconds, binsOf(ranks, width));
}

/** @param {Choice} choice */
function metricTree(choice) {
  const ranks = ranksOf(choice.ranks);
  /** @type {TreeNode[]} */
  const nodes = metrics.map((metric) => ({
    key: metric.id, label: metric.title, seconds: chosenSeconds({...choice, pattern: metric.id}, ranks),
    excluded: Boolean(ranks && ranks.every((rank) => isExcluded(metric, rank, 1))), children: [], open: true,
  }));
  return nodes.filter((node, index) => {
    const parent = nodes.find((other) => other !== node && other.key === parentOf(metrics[index]));
    if (parent) parent.children.push(node);
    return !parent;
  });
}

/** @param {Choice} choice */
function callTree(choice) {
  const ranks = ranksOf(choice.ranks);
  const bins = ranks && binsOf(ranks, data.binRanks);
  const excluded = Boolean(ranks && ranks.every((rank) => isExcluded(metricOf(choice.pattern), rank, 1)));
  /** @type {TreeNode} */
  const root = {key: "", label: "all code", seconds: 0, excluded, children: [], open: true};
  const nodes = new Map([["", root]]);
  for (const {site, share} of excluded ? [] : chosenSites({...choice, call: ""})) {
    const seconds = share * (bins ? sumAt(site.bins, bins) : site.seconds);
    root.seconds += seconds;
    site.path.reduce((parent, name) => {
      const key = parent.key ? `${parent.key}.${name}` : String(name);
      const node = nodes.get(key) || {key, label: data.names[name], seconds: 0, children: [], open: false};
      if (!nodes.has(key)) parent.children.push(node);
      nodes.set(key, node);
      node.seconds += seconds;
      return node;
    }, root);
  }
  for (const node of nodes.values()) {
    node.children.sort((a, b) => b.seconds - a.seconds);
    node.open = node.seconds >= 0.1 * root.seconds || choice.call.startsWith(`${node.key}.`);
  }
  return [root];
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
  const threads = threadsOfRank.get(rank);
  if (!threads || choice.call || choice.function) return [];
  const ids = metrics
    .filter((metric) => metric.id === choice.pattern ||
      (!metric.parent && parentOf(metric) === choice.pattern))
    .map((metric) => metric.id);
  const nodes = threads.map(({thread, seconds}) => ({
    key: `${rank} thread ${thread}`, label: `thread ${thread}`, children: [], open: false,
    seconds: sum(ids.map((id) => seconds[id] || 0)),
  }));
  return nodes.some((node) => node.seconds > 0) ? nodes : [];
}

/**
 * Ranks stand under their hosts, or else in ranges of ranges. Rows are made only when they are shown.
 * @param {Choice} choice
 * @param {{width: number, seconds: number[]}} byRank
 * @returns {TreeNode[]}
 */
function rankTree(choice, {width, seconds}) {
  const metric = metricOf(choice.pattern);
  const chosen = ranksOf(choice.ranks) || [];
  /** @type {(key: string, bins: number[], size: number) => TreeNode} */
  const group = (key, bins, size) => ({
    key, label: rankLabel(key), seconds: sumAt(seconds, bins),
    excluded: bins.every((bin) => isExcluded(metric, bin * width, width)),
    open: size ? data.ranks <= LISTED_RANKS || (chosen.length < bins.length * width &&
      [chosen[0], chosen[chosen.length - 1]].every((rank) => bins.includes(Math.floor(rank / width))))
      : data.ranks === 1 || choice.ranks.startsWith(`${key} `),
    get children() {
      const children = size ? parts(bins, size) : threadNodes(choice, bins[0]);
      Object.defineProperty(this, "children", {value: children});
      return children;
    },
  });
  /** @type {(bins: number[], size: number) => TreeNode[]} */
  const parts = (bins, size) => Array.from({length: Math.ceil(bins.length / size)}, (_, part) =>
    group(rangeKey(bins[part * size] * width, size * width), bins.slice(part * size, (part + 1) * size),
      Math.floor(size / RANKS_PER_GROUP)));
  let size = 1;
  while (seconds.length / size > LISTED_RANKS) size *= RANKS_PER_GROUP;
  const children = width === 1 && ranksOfHost.size > 1 && ranksOfHost.size <= LISTED_HOSTS
    ? [...ranksOfHost].map(([name, ranks]) => group(`host ${name}`, ranks, 1))
    : parts(allRanks.slice(0, seconds.length), size);
  return [{key: "", label: rankLabel(""), seconds: chosenSeconds(choice, null), open: true, children}];
}
