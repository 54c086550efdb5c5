/* The fields of report.json that views read; docs/report-format.md says what they mean. The structs of
 * result.h and their reader are both made from this.
 *
 * FIELD(type, key) may be absent or null, and NEEDED(type, key) may not. SITE says that the object is a site
 * too. A `number` is 0 or more, a `time` has either sign, an `index` is a rank or the like, and a `code` is a
 * site that needs no seconds. */
#pragma once

// clang-format off
#define SCHEMA_site(FIELD, NEEDED, SITE) \
    NEEDED(texts, path) FIELD(text, source) FIELD(text, source_end) FIELD(text, file) FIELD(text, kind) \
    FIELD(text, after) FIELD(text, before) NEEDED(number, seconds) FIELD(number, instances) \
    FIELD(number, calls) FIELD(number, direct_seconds) FIELD(number, direct_thread_seconds) \
    FIELD(number, predicted_wall) FIELD(number, imbalance_seconds) FIELD(number, min_seconds) \
    FIELD(number, max_seconds) FIELD(number, waiting_seconds) FIELD(number, main_thread_seconds) \
    FIELD(number, bytes_sent) FIELD(number, bytes_received) FIELD(number, bytes) FIELD(index, comm_size) \
    FIELD(numbers, by_rank) FIELD(numbers, by_bin) FIELD(named_numbers, counters)
#define SCHEMA_slice(FIELD, NEEDED, SITE) \
    FIELD(text, name) FIELD(truth, mpi) FIELD(time, begin) FIELD(time, end)
#define SCHEMA_timeline(FIELD, NEEDED, SITE) \
    FIELD(index, rank) FIELD(index, thread) FIELD(slice_list, slices)
#define SCHEMA_instance(FIELD, NEEDED, SITE) \
    SITE FIELD(time, time) FIELD(time, late_time) FIELD(index, rank) FIELD(index, thread) \
    FIELD(index, late_rank) FIELD(index, late_thread) FIELD(code, late_site) \
    FIELD(timeline_list, timeline)
#define SCHEMA_pattern(FIELD, NEEDED, SITE) \
    NEEDED(text, id) FIELD(text, parent) FIELD(number, seconds) FIELD(number, instances) \
    FIELD(numbers, by_rank) FIELD(numbers, by_late_rank) FIELD(site_list, sites) \
    FIELD(instance_list, worst)
#define SCHEMA_critical_path(FIELD, NEEDED, SITE) \
    FIELD(number, seconds) FIELD(numbers, by_rank) FIELD(site_list, sites)
#define SCHEMA_times(FIELD, NEEDED, SITE) \
    NEEDED(number, wall) FIELD(number, total) FIELD(number, mpi) FIELD(number, waiting) \
    FIELD(number, unrecorded) FIELD(number, thread_total) FIELD(number, thread_waiting)
#define SCHEMA_counts(FIELD, NEEDED, SITE) \
    FIELD(number, messages) FIELD(number, unmatched_messages) FIELD(number, collectives) \
    FIELD(number, rma_operations) FIELD(number, pairwise_syncs) FIELD(number, unneeded_pairwise_syncs) \
    FIELD(number, clock_violations) FIELD(number, left_out)
#define SCHEMA_efficiency(FIELD, NEEDED, SITE) \
    FIELD(number, parallel) FIELD(number, load_balance) FIELD(number, communication) \
    FIELD(number, serialization) FIELD(number, transfer) FIELD(number, ideal_wall)
#define SCHEMA_warning(FIELD, NEEDED, SITE) \
    FIELD(text, id) NEEDED(text, text)
#define SCHEMA_name(FIELD, NEEDED, SITE) \
    FIELD(text, name)
#define SCHEMA_labels(FIELD, NEEDED, SITE) \
    FIELD(texts, names) FIELD(numbers, by_rank)
#define SCHEMA_window(FIELD, NEEDED, SITE) \
    FIELD(number, start) FIELD(number, length)
#define SCHEMA_run(FIELD, NEEDED, SITE) \
    FIELD(text, trace) FIELD(text, job) FIELD(text, mode) FIELD(number, overhead_seconds) \
    FIELD(number, trace_bytes) FIELD(number, coverage) FIELD(number, length) FIELD(window, recorded)
#define SCHEMA_selection(FIELD, NEEDED, SITE) \
    FIELD(text, ranks) FIELD(text, phase) FIELD(window, window)
#define SCHEMA_drift(FIELD, NEEDED, SITE) \
    FIELD(number, hosts) FIELD(number, corrected) FIELD(number, uncertainty) \
    FIELD(number, worst_uncertainty) FIELD(number, coverage)
#define SCHEMA_clocks(FIELD, NEEDED, SITE) \
    FIELD(number, violations_removed) FIELD(number, largest_shift) FIELD(drift, drift)
#define SCHEMA_map(FIELD, NEEDED, SITE) \
    FIELD(index, ranks_per_row) FIELD(number, seconds_per_column) FIELD(numbers_list, rows)
#define SCHEMA_thread(FIELD, NEEDED, SITE) \
    FIELD(index, rank) FIELD(index, thread) FIELD(named_numbers, patterns)
#define SCHEMA_open_item(FIELD, NEEDED, SITE) \
    FIELD(text, kind) FIELD(text, comm) FIELD(text, window) FIELD(text, function) FIELD(index, scope) \
    FIELD(index, peer) FIELD(index, tag) FIELD(number, count) FIELD(truth, awaited) FIELD(truth, matched)
#define SCHEMA_position(FIELD, NEEDED, SITE) \
    SITE FIELD(index, rank) FIELD(index, thread) FIELD(text, call) FIELD(code, last_call) \
    FIELD(number, for_seconds) FIELD(number, waits_for_more) FIELD(number, pending_count) \
    FIELD(number, unreceived_count) FIELD(numbers, waits_for) FIELD(open_item_list, pending) \
    FIELD(open_item_list, unreceived)
#define SCHEMA_near_miss(FIELD, NEEDED, SITE) \
    FIELD(text, kind) FIELD(index, rank) FIELD(index, other_rank) FIELD(open_item, wanted) \
    FIELD(open_item, found)
#define SCHEMA_hang(FIELD, NEEDED, SITE) \
    FIELD(numbers_list, cycles) FIELD(near_miss_list, near_misses) FIELD(number, near_miss_count)
#define SCHEMA_result(FIELD, NEEDED, SITE) \
    NEEDED(index, ranks) FIELD(index, bin_ranks) FIELD(number, events) FIELD(truth, complete) \
    FIELD(warning_list, warnings) NEEDED(times, seconds) FIELD(numbers, unrecorded_by_rank) \
    FIELD(counts, counts) FIELD(pattern_list, patterns) FIELD(site_list, causes) \
    FIELD(site_list, profile) FIELD(site_list, polling) FIELD(site_list, collective_use) \
    FIELD(critical_path, critical_path) FIELD(efficiency, efficiency) FIELD(map, heat_map) \
    FIELD(map, wait_matrix) FIELD(map, comm_matrix) FIELD(position_list, stuck) FIELD(hang, hang) \
    FIELD(clocks, clocks) FIELD(thread_list, threads) FIELD(name_list, phases) \
    FIELD(name_list, throttled) FIELD(texts, counters) FIELD(labels, hosts) FIELD(labels, executables) \
    FIELD(run, run) FIELD(selection, selection)

/* Each after those that it holds. */
#define SAVED_OBJECTS(X) \
    X(site) X(slice) X(timeline) X(instance) X(pattern) X(critical_path) X(times) X(counts) X(efficiency) \
    X(warning) X(name) X(labels) X(window) X(run) X(selection) X(drift) X(clocks) X(map) \
    X(thread) X(open_item) X(position) X(near_miss) X(hang) X(result)
// clang-format on
