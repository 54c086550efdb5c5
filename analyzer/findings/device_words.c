/* The findings on devices, in words. */
#include "analyzer/findings/cost_groups.h"

#include <ctype.h>

/* "Kernel stencil on rank 1's device, launched at solve.c:88," */
static struct phrase phrase_subject(const struct saved_result *result, const struct cost_group *group)
{
    const struct phrase ranks = phrase_main_ranks(result, &group->by_rank),
                        place = phrase_launch_place(group->cause);
    struct phrase subject = phrase("%s%s", text_is(group->cause->kind, "kernel") ? "" : "The ",
                                   phrase_device_work(group->cause).text);
    subject.text[0] = (char)toupper(subject.text[0]);
    if (result->ranks > 1)
        phrase_append(&subject, " on the device%s of %s", main_rank_count(&group->by_rank) == 1 ? "" : "s",
                      ranks.text);
    if (*place.text)
        phrase_append(&subject, ", launched%s,", place.text);
    return subject;
}

static struct phrase phrase_launches(const struct work_sums *sums)
{
    struct phrase text = {""};
    if (sums->calls <= 0)
        return text;
    phrase_append(&text, "It ran %s, for %s on average", phrase_count(sums->calls, "time").text,
                  phrase_seconds(sums->seconds / sums->calls).text);
    if (sums->bytes > 0)
        phrase_append(&text, ", and moved %s at %s/s", phrase_bytes(sums->bytes / sums->calls).text,
                      phrase_bytes(share_of(sums->bytes, sums->seconds)).text);
    phrase_append(&text, ".");
    return text;
}

static void word_uneven(const struct saved_result *result, const struct cost_group *group,
                        struct wording *wording)
{
    const struct work_sums sums = sum_device_work(result, group->cause);
    const bool is_kernel = text_is(group->cause->kind, "kernel"),
               is_copy = text_is(group->cause->kind, "copy");
    *wording = (struct wording){
        .id = is_kernel ? "uneven_kernel"
              : is_copy ? "uneven_copy"
                        : "uneven_launch",
        .claim = phrase("%s holds up other ranks", phrase_subject(result, group).text),
        .evidence = phrase_launches(&sums),
        .advice =
            is_kernel
                ? "Give the devices equal shares of this kernel's work. If they have them, check whether "
                  "this one is shared, throttled or of another kind."
            : is_copy
                ? "Copy as much on each rank. If they do, check that this one runs near its device, and has "
                  "the link to itself."
                : "The device began this work late, and the trace does not show why: check whether another "
                  "process uses it, or whether the kernel is compiled at its first launch.",
        .remedy = "Balanced over the ranks",
        .remedy_kind = BALANCE};
    if (sums.calls > 0)
        phrase_append(&wording->evidence, " That is %s on a device on average, and at most %s.",
                      phrase_seconds(share_of(sums.seconds, result->devices.ranks)).text,
                      phrase_seconds(sums.most).text);
}

static void word_awaited(const struct saved_result *result, const struct cost_group *group,
                         struct wording *wording)
{
    const struct work_sums sums = sum_device_work(result, group->cause);
    const struct phrase subject = phrase_subject(result, group);
    *wording = (struct wording){.claim = phrase("%s holds up its host", subject.text),
                                .evidence = phrase_launches(&sums),
                                .remedy_kind = SCALE};
    if (text_is(group->cause->kind, "kernel")) {
        wording->id = "awaited_kernel";
        wording->advice =
            "Make this kernel faster, or synchronize later. 'tarry whatif --speed-up' predicts the gain.";
    } else if (text_is(group->cause->kind, "stream_idle")) {
        wording->id = "launch_latency";
        wording->advice =
            "The device was slow to begin this work: launch more of it between two synchronizations.";
    } else if (2 * sums.blocking > group->seconds) {
        wording->id = "blocking_copy";
        wording->claim = phrase("%s blocks its host", subject.text);
        wording->advice =
            "Keep the data on the device, or copy it asynchronously, from pinned memory, beside other work.";
        wording->remedy = "If the copy took no time";
    } else {
        wording->id = "awaited_copy";
        wording->advice = "Copy less, or start the copy earlier, on a stream of its own.";
        wording->remedy = "If the copy took no time";
    }
}

static void word_tiny(const struct saved_result *result, const struct cost_group *group,
                      struct wording *wording)
{
    const struct work_sums sums = sum_device_work(result, NULL);
    *wording = (struct wording){
        .id = "tiny_kernels",
        .claim = phrase("%s are too small for their launches, which took %s",
                        phrase_count(sums.calls, "kernel").text, phrase_seconds(sums.launching).text),
        .evidence = phrase(
            "Each ran for %s, and took %s to launch. %s the %s.",
            phrase_seconds(sums.seconds / sums.calls).text, phrase_seconds(sums.launching / sums.calls).text,
            sums.sites > 1 ? "The costliest is" : "They are", phrase_activity(group->site).text),
        .advice = "Fuse these kernels, give each more work, or launch them together as a graph.",
        .remedy = "Without the cost of those launches",
        .is_estimate = true};
}

static void word_starved(const struct saved_result *result, const struct cost_group *group,
                         struct wording *wording)
{
    const bool by_mpi = text_is(group->site->kind, "mpi"), is_one = result->devices.ranks < 2;
    *wording = (struct wording){
        .id = by_mpi ? "device_starved_by_mpi" : "device_starved_by_host",
        .claim = phrase(
            "%s while %s: %s (%s of %s time)", is_one ? "The device has no work" : "Devices have no work",
            by_mpi   ? "MPI moves data"
            : is_one ? "its host computes"
                     : "their hosts compute",
            phrase_seconds(group->seconds).text,
            phrase_percent(share_of(group->seconds, result->devices.ranks * recorded_wall(result))).text,
            is_one ? "its" : "their"),
        .evidence = phrase("The largest part, %s, is the %s%s.", phrase_seconds(group->site->seconds).text,
                           by_mpi ? "time in " : "", phrase_activity(group->site).text),
        .advice = by_mpi
                      ? "Launch the work that needs no remote data before this call, so that the two overlap."
                  : 2 * device_waiting(result) > group->seconds
                      ? "Do this between a launch and its synchronization, or move it to the device."
                      : "The host is the bottleneck, and hardly waits for the device: give the device more "
                        "of this work.",
        .remedy = "At best, with the two overlapping",
        .is_estimate = true};
}

void word_device(const struct saved_result *result, const struct cost_group *group, struct wording *wording)
{
    if (group->issue == UNEVEN_WORK)
        word_uneven(result, group, wording);
    else if (group->issue == AWAITED_WORK)
        word_awaited(result, group, wording);
    else if (group->issue == TINY_KERNELS)
        word_tiny(result, group, wording);
    else
        word_starved(result, group, wording);
}
