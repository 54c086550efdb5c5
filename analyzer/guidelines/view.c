#include "analyzer/guidelines/view.h"

#include "analyzer/model/queries.h"
#include "analyzer/report/phrase.h"
#include "analyzer/support/json_tree.h"

#include <math.h>

enum { LISTED_SIZES = 3, LISTED_SITES = 3 };

bool same_rule(const json_t *one, const json_t *other)
{
    static const char *const keys[] = {"guideline", "slower", "than", "than_calls", "comm_size"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (!json_equal(field(one, keys[i]), field(other, keys[i])))
            return false;
    return true;
}

/* One entry for each broken rule: its `violations` in their order, and their `saved_seconds`. */
static json_t *findings_of(const json_t *result)
{
    json_t *findings = json_array();
    EACH_ITEM (violation, field(result, "violations")) {
        json_t *finding = NULL;
        EACH_ITEM (known, findings)
            if (same_rule(json_array_get(field(known, "violations"), 0), violation))
                finding = (json_t *)known;
        if (!finding) {
            finding = json_pack("{s[]}", "violations");
            json_array_append_new(findings, finding);
        }
        json_array_append(field(finding, "violations"), (json_t *)violation);
        field_add(finding, "saved_seconds", field_number(violation, "saved_seconds"));
    }
    list_sort(findings, "saved_seconds");
    return findings;
}

static struct phrase phrase_rival(const json_t *check)
{
    if (field_is(check, "guideline", "monotony"))
        return phrase("with more data");
    if (field_is(check, "guideline", "split_robustness"))
        return phrase("the same data in %.0f calls", field_number(check, "than_calls"));
    return phrase("%s", field_is(check, "guideline", "self") ? "itself" : field_text(check, "than"));
}

static struct phrase phrase_saving(const json_t *result, const json_t *owner)
{
    const double saved = field_number(owner, "saved_seconds");
    return phrase("%s (%s of the run)", phrase_seconds(saved).text,
                  phrase_percent(share_of(saved, field_number(field(result, "trace"), "wall"))).text);
}

static void put_violation(struct document *document, const json_t *violation)
{
    struct phrase text = phrase("at %s: %s against %s", phrase_bytes(field_number(violation, "bytes")).text,
                                phrase_seconds(field_number(violation, "slower_seconds")).text,
                                phrase_seconds(field_number(violation, "than_seconds")).text);
    if (field_is(violation, "guideline", "monotony"))
        phrase_append(&text, " at %s", phrase_bytes(field_number(violation, "than_bytes")).text);
    document_detail(document, "", "%s, %.2f times as long (p = %.1g)", text.text,
                    field_number(violation, "ratio"), field_number(violation, "p"));
    const json_t *sites = field(violation, "sites");
    EACH_ITEM (site, sites)
        if (site_index < LISTED_SITES)
            document_detail(document, "  saves", "%s of %s in %s",
                            phrase_seconds(field_number(site, "saved_seconds")).text,
                            phrase_seconds(field_number(site, "traced_seconds")).text,
                            phrase_tree_site(phrase_site, site).text);
    if (json_array_size(sites) > LISTED_SITES)
        document_detail(document, "  and", "at %s",
                        phrase_count((double)(json_array_size(sites) - LISTED_SITES), "more site").text);
}

static void put_finding(struct document *document, const json_t *result, const json_t *finding, size_t number)
{
    const json_t *violations = field(finding, "violations");
    const json_t *worst = json_array_get(violations, 0);
    struct phrase title =
        phrase("%s is slower than %s", field_text(worst, "slower"), phrase_rival(worst).text);
    if (field(result, "trace"))
        phrase_append(&title, " on %.0f ranks: %s", field_number(worst, "comm_size"),
                      phrase_saving(result, finding).text);
    document_item(document, number, "%s", title.text);
    double smallest = INFINITY;
    double largest = 0;
    EACH_ITEM (violation, violations) {
        if (violation_index < LISTED_SIZES) {
            put_violation(document, violation);
            continue;
        }
        smallest = fmin(smallest, field_number(violation, "bytes"));
        largest = fmax(largest, field_number(violation, "bytes"));
    }
    if (largest > smallest)
        document_detail(document, "", "and at %zu more sizes from %s to %s",
                        json_array_size(violations) - LISTED_SIZES, phrase_bytes(smallest).text,
                        phrase_bytes(largest).text);
    else if (largest > 0)
        document_detail(document, "", "and at %s", phrase_bytes(largest).text);
    if (document->html)
        plot_rule(document->out, result, worst);
}

static void put_summary(struct document *document, const json_t *result)
{
    const json_t *trace = field(result, "trace");
    const double checks = (double)json_array_size(field(result, "checks"));
    const double violated = (double)json_array_size(field(result, "violations"));
    double undecided = 0;
    EACH_ITEM (check, field(result, "checks"))
        undecided += field_is(check, "verdict", "undecided");
    document_title(document, "%s on %s: %s in %s", field_text(result, "library"),
                   phrase_count(field_number(result, "ranks"), "rank").text,
                   violated > 0 ? phrase_count(violated, "violation").text : "no violation",
                   phrase_count(checks, "check").text);
    if (checks > 0)
        document_line(document, TONE_FAINT,
                      "%s held and %s stayed undecided, in %s. A violation is at least %s slower, with p "
                      "at most %g over all checks. Sizes are per pair of ranks.",
                      phrase_number(checks - violated - undecided).text, phrase_number(undecided).text,
                      phrase_seconds(field_number(result, "seconds")).text,
                      phrase_percent(field_number(result, "effect")).text,
                      field_number(result, "significance"));
    else
        document_line(document, TONE_PLAIN,
                      "The trace holds no call to check. Guidelines cover blocking collectives that move "
                      "data between two or more ranks, and a profile does not record those.");
    if (trace && violated > 0)
        document_line(document, TONE_PLAIN,
                      "The fastest forms would have saved %s, of %s that a rank spent in collectives without "
                      "waiting.",
                      phrase_saving(result, trace).text,
                      phrase_seconds(field_number(trace, "collective_seconds")).text);
    EACH_ITEM (warning, field(result, "warnings"))
        document_line(document, TONE_ALERT, "Warning: %s.", field_text(warning, "text"));
}

void guidelines_write(struct document *document, const json_t *result, size_t top)
{
    put_summary(document, result);
    json_t *findings = findings_of(result);
    const size_t count = json_array_size(findings);
    if (count)
        document_heading(document, field(result, "trace")
                                       ? "Violations, by the run time that the faster form would have saved"
                                       : "Violations, the largest ratio first");
    for (size_t i = 0; i < count && i < top; i++)
        put_finding(document, result, json_array_get(findings, i), i + 1);
    if (count > top)
        document_line(document, TONE_FAINT, "--top %zu shows the other %zu.", count, count - top);
    json_decref(findings);
    if (document->html)
        plot_collectives(document, result);
    document_end(document);
}
