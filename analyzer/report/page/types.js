// The data that page_data.c embeds. This file is only read by the type checker.

/** @typedef {{name: string, first: number, line: number, lines: string[]}} Code */

/**
 * @typedef {object} Site
 * @property {number[]} path indices into `names`
 * @property {string} label
 * @property {number} seconds
 * @property {number[]} weights how the seconds divide among the bins of ranks
 * @property {Code|null} code
 * @property {string[]} explanation of a cause: its reason and its functions
 */

/** @typedef {{name: number, mpi: boolean, begin: number, end: number}} Slice */

/**
 * @typedef {object} Instance
 * @property {number} seconds
 * @property {number} time
 * @property {string} track the rank, and its thread if it has several
 * @property {string} lateTrack empty when it is unknown
 * @property {number} lateTime
 * @property {string} sentence
 * @property {string} call
 * @property {{track: string, slices: Slice[]}[]} timeline
 * @property {Code|null} code
 * @property {Code|null} lateCode
 */

/**
 * @typedef {object} Metric
 * @property {string} id
 * @property {string} parent
 * @property {boolean} waiting whether it adds to the total of waiting
 * @property {boolean} threads whether it is waiting between the threads of a rank
 * @property {string} title
 * @property {string} meaning
 * @property {string} advice
 * @property {Site[]} sites
 * @property {Instance[]} worst
 */

/**
 * @typedef {object} Grid
 * @property {number} ranksPerRow
 * @property {number} secondsPerColumn
 * @property {number} largest the value of a cell with the largest weight
 * @property {number[][]} rows
 */

/**
 * @typedef {object} PageData
 * @property {number} ranks
 * @property {number} bins
 * @property {number} binRanks
 * @property {number} largestWeight
 * @property {number} total
 * @property {string[]} names
 * @property {string[]} hosts by rank; empty when a bin holds several ranks
 * @property {Metric[]} metrics
 * @property {Grid|null} heatMap
 * @property {Grid|null} waitMatrix
 * @property {Grid|null} bytesMatrix
 * @property {{rank: number, thread: number, seconds: Record<string, number>}[]} threads by pattern id
 */
