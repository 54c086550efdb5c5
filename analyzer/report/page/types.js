// The data that page_data.c embeds. This file is only read by the type checker.

/** @typedef {{name: string, first: number, line: number, lines: string[]}} Code */

/**
 * Lists that are `packed` need unpack(). A quote is an index into `quotes`, and a name one into `names`.
 * Moments are seconds since `start`.
 * @typedef {object} Site
 * @property {number[]} path names
 * @property {number} depth how many of those are functions; one more names a place in the last
 * @property {number} call the name of the MPI function, or -1
 * @property {string} label
 * @property {number} seconds
 * @property {number[]} bins packed seconds, by bin of ranks
 * @property {number|null} code a quote
 * @property {number[][]} blamed of a cause: the name of each sampled function, with its seconds
 * @property {string[]} explanation of a cause: its reason and its functions
 */

/**
 * A picture, as docs/report-format.md has it. Only a server's has cells, the critical path and messages.
 * @typedef {object} Label
 * @property {"computing"|"call"|"wait"|"stuck"|"other"} kind
 * @property {string} name
 * @property {string} [source]
 * @property {string} [pattern]
 * @property {string} [reason]
 * @property {boolean} [mixed]
 * @property {string[]} [path]
 */

/**
 * @typedef {object} Track
 * @property {number} rank
 * @property {number} [thread]
 * @property {number} [stream] its place among the streams of its rank's device
 * @property {number} [last_rank] of a group of threads
 * @property {number[]} [slices] each a begin, an end and a label
 * @property {number[]} [cells] two numbers for each column: see cellAt()
 * @property {number[]} [critical] each a begin and an end
 */

/**
 * @typedef {object} Picture
 * @property {number} begin a moment, from which its other times count
 * @property {number} seconds
 * @property {Label[]} labels
 * @property {Track[]} tracks
 * @property {{sender: number, receiver: number, sent: number, received: number}[]} [messages] between tracks
 * @property {number} [hidden_messages]
 */

/** @typedef {{rank: number, thread: number}} Thread */

/**
 * @typedef {object} Hop
 * @property {string} sentence
 * @property {Thread} waiter
 * @property {Thread|null} late
 * @property {string} pattern
 * @property {number} time
 * @property {number} seconds
 * @property {number} lateTime
 * @property {number} passedOn the share that the late thread's own waiting explains
 * @property {number} skipped hops that follow this one, and are not listed
 * @property {(number|null)[]} code quotes of the call that waited, and of the late one
 */

/**
 * @typedef {object} Origin
 * @property {string} sentence
 * @property {string} evidence
 * @property {string} path
 * @property {string} source
 * @property {Thread} thread
 * @property {number} begin
 * @property {number} end
 * @property {number|null} code a quote
 * @property {number} finding from 1, or 0
 */

/** @typedef {{hops: Hop[], origin: Origin|null, picture: Picture}} Chain */

/**
 * @typedef {object} Finding
 * @property {string} text
 * @property {string} function
 * @property {number[]} ranks the first and last of each range
 * @property {boolean} isFlaw
 * @property {number|null} chain
 */

/**
 * @typedef {object} Metric
 * @property {string} id
 * @property {string} parent
 * @property {boolean} waiting whether it adds to the total of waiting
 * @property {boolean} threads whether it is waiting between the threads of a rank
 * @property {boolean} [device] whether it is a rank's waiting for its device
 * @property {string} title
 * @property {string} meaning
 * @property {string} advice
 * @property {[number, string]} whole the seconds that it is a share of, and their name
 * @property {number[]} [byRank] packed, where ranks share bins
 * @property {Site[]} sites
 * @property {{seconds: number, chain: number}[]} worst
 */

/**
 * @typedef {object} Grid
 * @property {number} ranksPerRow
 * @property {number} secondsPerColumn
 * @property {number[][]} rows packed
 * @property {number[][]} messages packed
 */

/**
 * @typedef {object} FunctionRow
 * @property {string} name
 * @property {string} source
 * @property {number} self
 * @property {number} total
 * @property {number} caused
 * @property {number|null} code a quote
 */

/**
 * @typedef {object} PageData
 * @property {number} ranks
 * @property {string} reported a list such as "0-3,8", or "" for all ranks
 * @property {number} bins
 * @property {number} binRanks
 * @property {number} start seconds after MPI_Init
 * @property {number} wall
 * @property {string[]} names
 * @property {Code[]} quotes
 * @property {[string, number][]} hosts each with the number of ranks in a row that it has
 * @property {Metric[]} metrics
 * @property {Finding[]} findings
 * @property {Chain[]} chains
 * @property {FunctionRow[]} functions those that were sampled
 * @property {{places: {text: string, code: number|null}[], threads: number[][]}} stuck each thread is a rank,
 *     a thread, a place, the first rank that it waits for or -1, and how many those are
 * @property {Grid|null} heatMap
 * @property {Grid|null} waitMatrix
 * @property {Grid|null} bytesMatrix
 * @property {{rank: number, thread: number, seconds: Record<string, number>}[]} threads by pattern id
 * @property {{begin: number, end: number, threads: number}|null} served what the page's server can draw
 */
