/* The fields of report.json, in the notation of record.h; docs/report-format.md says what they mean. A new
 * field is a FIELD, since older reports lack it. A `code` is a site that needs no seconds. */
#pragma once

// clang-format off
#define SCHEMA_reasons(FIELD, NEEDED, PART) \
    FIELD(number, work) FIELD(number, io) FIELD(number, blocked) FIELD(number, preempted) \
    FIELD(number, kernel) FIELD(number, device) FIELD(number, unknown)
#define SCHEMA_share(FIELD, NEEDED, PART) \
    NEEDED(text, name) FIELD(text, source) FIELD(text, reason) NEEDED(number, seconds)
#define SCHEMA_function(FIELD, NEEDED, PART) \
    NEEDED(text, name) FIELD(text, source) FIELD(text, file) FIELD(number, self_seconds) \
    NEEDED(number, seconds) FIELD(number, caused_seconds) FIELD(share_list, callers)
#define SCHEMA_mpi_function(FIELD, NEEDED, PART) \
    NEEDED(text, name) FIELD(number, calls) NEEDED(number, seconds) FIELD(number, waiting_seconds) \
    FIELD(number, call_paths) FIELD(share_list, callers)
#define SCHEMA_file(FIELD, NEEDED, PART) \
    NEEDED(text, name) NEEDED(number, seconds) FIELD(number, bytes_read) FIELD(number, reads) \
    FIELD(number, bytes_written) FIELD(number, writes) FIELD(number, ranks)
#define SCHEMA_site(FIELD, NEEDED, PART) \
    NEEDED(texts, path) FIELD(texts, roles) FIELD(text, source) FIELD(text, file) FIELD(text, kind) \
    FIELD(text, source_end) FIELD(text, after) FIELD(text, before) NEEDED(number, seconds) \
    FIELD(number, instances) FIELD(number, calls) \
    FIELD(number, direct_seconds) FIELD(number, direct_thread_seconds) \
    FIELD(number, predicted_wall) FIELD(number, imbalance_seconds) FIELD(number, min_seconds) \
    FIELD(number, max_seconds) FIELD(number, waiting_seconds) FIELD(number, main_thread_seconds) \
    FIELD(number, bytes_sent) FIELD(number, bytes_received) FIELD(number, bytes) FIELD(index, comm_size) \
    FIELD(numbers, by_rank) FIELD(numbers, by_bin) FIELD(named_numbers, counters) \
    FIELD(text, reason) FIELD(reasons, reasons) FIELD(share_list, functions) \
    FIELD(number, samples) FIELD(number, work_ratio) FIELD(number, instruction_ratio) \
    FIELD(number, core_ratio) FIELD(named_numbers, flaws) FIELD(numbers, host_by_rank)
#define SCHEMA_slice(FIELD, NEEDED, PART) \
    FIELD(text, name) FIELD(truth, mpi) FIELD(signed, begin) FIELD(signed, end)
#define SCHEMA_timeline(FIELD, NEEDED, PART) \
    FIELD(index, rank) FIELD(index, thread) FIELD(slice_list, slices)
#define SCHEMA_instance(FIELD, NEEDED, PART) \
    PART(code, site) FIELD(signed, time) FIELD(signed, late_time) FIELD(index, rank) FIELD(index, thread) \
    FIELD(index, late_rank) FIELD(index, late_thread) FIELD(code, late_site) \
    FIELD(timeline_list, timeline) FIELD(index, chain)
#define SCHEMA_label(FIELD, NEEDED, PART) \
    NEEDED(text, kind) NEEDED(text, name) FIELD(text, source) FIELD(text, pattern) FIELD(text, reason) \
    FIELD(truth, mixed) FIELD(texts, path)
/* Only the answers of `tarry view` have groups, cells, the critical path, messages and labels' paths. */
#define SCHEMA_track(FIELD, NEEDED, PART) \
    NEEDED(index, rank) FIELD(index, thread) FIELD(index, last_rank) FIELD(numbers, slices) \
    FIELD(numbers, cells) FIELD(numbers, critical) FIELD(index, stream)
#define SCHEMA_message(FIELD, NEEDED, PART) \
    NEEDED(index, sender) NEEDED(index, receiver) NEEDED(signed, sent) NEEDED(signed, received)
#define SCHEMA_picture(FIELD, NEEDED, PART) \
    NEEDED(signed, begin) NEEDED(number, seconds) NEEDED(label_list, labels) NEEDED(track_list, tracks) \
    FIELD(message_list, messages) FIELD(number, hidden_messages)
#define SCHEMA_hop(FIELD, NEEDED, PART) \
    PART(instance, wait) FIELD(text, pattern) FIELD(number, passed_on) FIELD(number, skipped)
#define SCHEMA_origin(FIELD, NEEDED, PART) \
    PART(code, site) FIELD(index, rank) FIELD(index, thread) FIELD(signed, begin) FIELD(signed, end) \
    FIELD(number, share) FIELD(code, function) FIELD(index, finding)
#define SCHEMA_chain(FIELD, NEEDED, PART) \
    FIELD(hop_list, hops) FIELD(origin, origin) FIELD(picture, picture)
#define SCHEMA_pattern(FIELD, NEEDED, PART) \
    NEEDED(text, id) FIELD(text, parent) FIELD(number, seconds) FIELD(number, instances) \
    FIELD(numbers, by_rank) FIELD(numbers, by_late_rank) FIELD(site_list, sites) \
    FIELD(instance_list, worst)
#define SCHEMA_critical_path(FIELD, NEEDED, PART) \
    FIELD(number, seconds) FIELD(numbers, by_rank) FIELD(site_list, sites)
#define SCHEMA_times(FIELD, NEEDED, PART) \
    NEEDED(number, wall) FIELD(number, total) FIELD(number, mpi) FIELD(number, waiting) \
    FIELD(number, unrecorded) FIELD(number, thread_total) FIELD(number, thread_waiting) \
    FIELD(number, replayed_wall) FIELD(number, device_calls) FIELD(number, device_waiting)
#define SCHEMA_counts(FIELD, NEEDED, PART) \
    FIELD(number, messages) FIELD(number, unmatched_messages) FIELD(number, collectives) \
    FIELD(number, rma_operations) FIELD(number, pairwise_syncs) FIELD(number, unneeded_pairwise_syncs) \
    FIELD(number, clock_violations) FIELD(number, left_out)
#define SCHEMA_efficiency(FIELD, NEEDED, PART) \
    FIELD(number, parallel) FIELD(number, load_balance) FIELD(number, communication) \
    FIELD(number, serialization) FIELD(number, transfer) FIELD(number, ideal_wall) \
    FIELD(number, offload) FIELD(number, device) FIELD(number, device_load_balance) \
    FIELD(number, device_communication) FIELD(number, device_orchestration)
#define SCHEMA_warning(FIELD, NEEDED, PART) \
    FIELD(text, id) NEEDED(text, text)
#define SCHEMA_name(FIELD, NEEDED, PART) \
    FIELD(text, name) FIELD(number, calls)
#define SCHEMA_labels(FIELD, NEEDED, PART) \
    FIELD(texts, names) FIELD(numbers, by_rank)
#define SCHEMA_window(FIELD, NEEDED, PART) \
    FIELD(number, start) FIELD(number, length)
#define SCHEMA_run(FIELD, NEEDED, PART) \
    FIELD(text, trace) FIELD(text, creator) FIELD(text, job) FIELD(text, mode) \
    FIELD(number, overhead_seconds) FIELD(number, trace_bytes) FIELD(number, coverage) \
    FIELD(number, length) FIELD(window, recorded)
#define SCHEMA_selection(FIELD, NEEDED, PART) \
    FIELD(text, ranks) FIELD(text, phase) FIELD(window, window) FIELD(number, run_waiting)
#define SCHEMA_drift(FIELD, NEEDED, PART) \
    FIELD(number, hosts) FIELD(number, corrected) FIELD(number, uncertainty) \
    FIELD(number, worst_uncertainty) FIELD(number, coverage)
#define SCHEMA_clocks(FIELD, NEEDED, PART) \
    FIELD(number, violations_removed) FIELD(number, largest_shift) FIELD(drift, drift)
#define SCHEMA_map(FIELD, NEEDED, PART) \
    FIELD(index, ranks_per_row) FIELD(number, seconds_per_column) FIELD(numbers_list, rows) \
    FIELD(numbers_list, messages)
#define SCHEMA_thread(FIELD, NEEDED, PART) \
    FIELD(index, rank) FIELD(index, thread) FIELD(named_numbers, patterns)
#define SCHEMA_open_item(FIELD, NEEDED, PART) \
    FIELD(text, kind) FIELD(text, comm) FIELD(text, window) FIELD(text, function) FIELD(index, scope) \
    FIELD(index, peer) FIELD(index, tag) FIELD(number, count) FIELD(truth, awaited) FIELD(truth, matched)
#define SCHEMA_position(FIELD, NEEDED, PART) \
    PART(code, site) FIELD(index, rank) FIELD(index, thread) FIELD(text, call) FIELD(code, last_call) \
    FIELD(number, for_seconds) FIELD(number, waits_for_more) FIELD(number, pending_count) \
    FIELD(number, unreceived_count) FIELD(numbers, waits_for) FIELD(open_item_list, pending) \
    FIELD(open_item_list, unreceived) FIELD(slice_list, last_calls)
#define SCHEMA_near_miss(FIELD, NEEDED, PART) \
    FIELD(text, kind) FIELD(index, rank) FIELD(index, other_rank) FIELD(open_item, wanted) \
    FIELD(open_item, found)
#define SCHEMA_hang(FIELD, NEEDED, PART) \
    FIELD(numbers_list, cycles) FIELD(near_miss_list, near_misses) FIELD(number, near_miss_count)
#define SCHEMA_excess(FIELD, NEEDED, PART) \
    NEEDED(text, reason) FIELD(text, name) FIELD(text, source) FIELD(text, file) FIELD(texts, path) \
    NEEDED(number, seconds) FIELD(numbers, by_rank) FIELD(number, late_seconds) FIELD(number, samples) \
    FIELD(number, waiter_share) FIELD(number, other_ratio) FIELD(text, detail) FIELD(text, callee) \
    FIELD(text, call_source) FIELD(number, concentration) FIELD(number, core_ratio) FIELD(file, io)
#define SCHEMA_sampling(FIELD, NEEDED, PART) \
    FIELD(number, rate) FIELD(text, missing) FIELD(numbers, preempted_by_rank) FIELD(labels, cpus) \
    FIELD(numbers, busy_threads) FIELD(numbers, throttled_by_rank) FIELD(numbers, page_faults)
#define SCHEMA_prediction(FIELD, NEEDED, PART) \
    FIELD(number, predicted_wall) FIELD(number, low) FIELD(number, high) FIELD(warning_list, doubts)
#define SCHEMA_network(FIELD, NEEDED, PART) \
    FIELD(number, latency) FIELD(number, bandwidth)
#define SCHEMA_tolerance(FIELD, NEEDED, PART) \
    FIELD(number, one_percent) FIELD(number, five_percent)
#define SCHEMA_finding(FIELD, NEEDED, PART) \
    NEEDED(text, id) NEEDED(text, text) FIELD(text, evidence) FIELD(text, advice) FIELD(text, gain) \
    FIELD(number, gain_seconds) FIELD(number, seconds) FIELD(text, reason) FIELD(text, function) \
    FIELD(text, source) FIELD(texts, path) FIELD(numbers, ranks) PART(prediction, predicted) \
    FIELD(text, trend) FIELD(truth, moves) FIELD(text, course) FIELD(numbers, course_causes) \
    FIELD(index, chain) FIELD(numbers, causes) FIELD(numbers, cause_shares) /* these two are not saved */
#define SCHEMA_window_use(FIELD, NEEDED, PART) \
    FIELD(index, rank) FIELD(text, function) FIELD(number, calls) NEEDED(number, operations) \
    FIELD(number, completed) FIELD(number, bytes) FIELD(number, seconds) FIELD(number, waiting_seconds)
#define SCHEMA_rma_window(FIELD, NEEDED, PART) \
    NEEDED(code, site) FIELD(text, name) FIELD(number, windows) PART(window_use, all) \
    FIELD(number, flushes) FIELD(number, epochs) FIELD(numbers, by_size) \
    FIELD(window_use_list, functions) FIELD(window_use_list, targets)
#define SCHEMA_flaw(FIELD, NEEDED, PART) \
    NEEDED(text, id) FIELD(number, seconds) FIELD(number, recording_seconds) FIELD(number, calls) \
    FIELD(number, waiting_seconds) FIELD(number, waits) FIELD(number, operations) FIELD(number, bytes) \
    FIELD(site_list, sites) FIELD(code, window_site) FIELD(text, window_name) FIELD(number, window_share) \
    FIELD(numbers, by_rank) FIELD(numbers, by_target) FIELD(numbers, by_late_rank) \
    FIELD(numbers_list, partners) FIELD(number, predicted_wall)
#define SCHEMA_device_work(FIELD, NEEDED, PART) \
    PART(site, site) FIELD(number, launch_seconds) FIELD(number, blocking_seconds)
#define SCHEMA_stream(FIELD, NEEDED, PART) \
    NEEDED(index, rank) NEEDED(index, thread) FIELD(text, name) FIELD(number, seconds)
#define SCHEMA_devices(FIELD, NEEDED, PART) \
    FIELD(number, ranks) FIELD(number, blocking_seconds) FIELD(number, idle_seconds) \
    FIELD(number, idle_waiting_seconds) FIELD(device_work_list, work) FIELD(site_list, starved) \
    FIELD(stream_list, streams)
#define SCHEMA_survey(FIELD, NEEDED, PART) \
    FIELD(number, bursts) FIELD(number, uncertainty) FIELD(number, unseen_seconds) FIELD(number, calls) \
    FIELD(number, mpi_seconds) FIELD(number, period) FIELD(numbers, mpi_by_period)
#define SCHEMA_period(FIELD, NEEDED, PART) \
    FIELD(number, start) NEEDED(times, seconds) FIELD(named_numbers, patterns) \
    FIELD(number, caused_seconds) FIELD(number, stretch_seconds)
#define SCHEMA_main_cause(FIELD, NEEDED, PART) \
    FIELD(code, site) FIELD(index, cause) FIELD(text, reason) FIELD(text, function) FIELD(text, source) \
    NEEDED(number, seconds) FIELD(numbers, by_period) FIELD(numbers_list, late)
#define SCHEMA_stage(FIELD, NEEDED, PART) \
    FIELD(index, first_period) FIELD(index, periods) FIELD(number, start) NEEDED(times, seconds) \
    FIELD(index, cause) FIELD(number, cause_seconds) FIELD(numbers, ranks) FIELD(number, rank_count)
#define SCHEMA_course(FIELD, NEEDED, PART) \
    FIELD(index, ranks_per_group) FIELD(period_list, periods) FIELD(main_cause_list, causes) \
    FIELD(stage_list, stages)
#define SCHEMA_result(FIELD, NEEDED, PART) \
    NEEDED(number, format) NEEDED(index, ranks) FIELD(index, bin_ranks) FIELD(number, events) \
    FIELD(truth, complete) FIELD(truth, openmp) \
    FIELD(warning_list, warnings) NEEDED(times, seconds) FIELD(numbers, unrecorded_by_rank) \
    FIELD(counts, counts) FIELD(pattern_list, patterns) FIELD(site_list, causes) \
    FIELD(site_list, profile) FIELD(site_list, polling) FIELD(site_list, collective_use) \
    FIELD(critical_path, critical_path) FIELD(efficiency, efficiency) FIELD(map, heat_map) \
    FIELD(map, wait_matrix) FIELD(map, comm_matrix) FIELD(position_list, stuck) FIELD(hang, hang) \
    FIELD(clocks, clocks) FIELD(thread_list, threads) FIELD(name_list, phases) \
    FIELD(name_list, throttled) FIELD(texts, counters) FIELD(labels, hosts) FIELD(labels, executables) \
    FIELD(run, run) FIELD(selection, selection) FIELD(function_list, functions) \
    FIELD(mpi_function_list, mpi_functions) FIELD(file_list, files) FIELD(excess_list, excess) \
    FIELD(sampling, sampling) FIELD(finding_list, findings) FIELD(prediction, all_findings) \
    FIELD(network, network) FIELD(tolerance, latency_tolerance) \
    FIELD(rma_window_list, windows) FIELD(flaw_list, flaws) FIELD(survey, survey) FIELD(course, course) \
    FIELD(chain_list, chains) FIELD(devices, devices)

/* Each after those that it holds. */
#define RESULT_RECORDS(X) \
    X(reasons) X(share) X(function) X(mpi_function) X(file) \
    X(site) X(slice) X(timeline) X(instance) X(pattern) X(critical_path) X(times) X(counts) X(efficiency) \
    X(warning) X(name) X(labels) X(window) X(run) X(selection) X(drift) X(clocks) X(map) \
    X(thread) X(open_item) X(position) X(near_miss) X(hang) X(excess) X(sampling) X(prediction) \
    X(network) X(tolerance) X(finding) X(window_use) X(rma_window) X(flaw) X(survey) \
    X(device_work) X(stream) X(devices) X(period) X(main_cause) X(stage) X(course) \
    X(label) X(track) X(message) X(picture) X(hop) X(origin) X(chain) X(result)
// clang-format on
