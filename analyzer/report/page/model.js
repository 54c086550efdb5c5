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
 * @param {number[]} ranks
 * @param {number} width
 */
function binsOf(ranks, width) {
  return [...new Set(ranks.map((rank) => Math.floor(rank / width)))];
}

/**
 * @param {Choice} choice
 * @param {number[]|null} ranks
 */
function chosenSeconds(choice, ranks) {
  if (!ranks) return sum(chosenSites(choice).map(({site, share}) => share * site.seconds));
  const {width, seconds} = secondsByRank(choice);
  return sum(binsOf(ranks, width).map((bin) => seconds[bin]));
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
    const seconds = share * (bins ? sum(bins.map((bin) => site.bins[bin])) : site.seconds);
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
 * @param {string} key
 * @param {TreeNode[]} children
 * @param {Choice} choice
 * @returns {TreeNode}
 */
function rankGroup(key, children, choice) {
  return {
    key, label: rankLabel(key), children, seconds: sum(children.map((child) => child.seconds)),
    excluded: children.every((child) => child.excluded),
    open: data.ranks <= LISTED_RANKS || children.some((child) => child.open || child.key === choice.ranks),
  };
}

/**
 * Ranks stand under their hosts, or else in ranges of ranges.
 * @param {Choice} choice
 * @param {{width: number, seconds: number[]}} byRank
 * @returns {TreeNode[]}
 */
function rankTree(choice, {width, seconds}) {
  const metric = metricOf(choice.pattern);
  /** @type {TreeNode[]} */
  let nodes = seconds.map((value, bin) => {
    const key = rangeKey(bin * width, width);
    return {
      key, label: rankLabel(key), seconds: value, excluded: isExcluded(metric, bin * width, width),
      children: threadNodes(choice, bin), open: data.ranks === 1 || choice.ranks.startsWith(`${key} `),
    };
  });
  /** @type {Map<string, TreeNode[]>} */
  const ofHost = new Map(data.hosts.map(([name]) => [name, []]));
  if (width === 1 && ofHost.size > 1 && ofHost.size <= LISTED_HOSTS) {
    nodes.forEach((node, rank) => (ofHost.get(hosts[rank]) || []).push(node));
    nodes = [...ofHost].map(([name, children]) => rankGroup(`host ${name}`, children, choice));
  } else {
    for (let size = width * RANKS_PER_GROUP; nodes.length > LISTED_RANKS; size *= RANKS_PER_GROUP) {
      const below = nodes;
      nodes = Array.from({length: Math.ceil(below.length / RANKS_PER_GROUP)}, (_, group) =>
        rankGroup(rangeKey(group * size, size),
          below.slice(group * RANKS_PER_GROUP, (group + 1) * RANKS_PER_GROUP), choice));
    }
  }
  return [{...rankGroup("", nodes, choice), seconds: chosenSeconds(choice, null), open: true}];
}
