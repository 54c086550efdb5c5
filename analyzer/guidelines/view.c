#include "analyzer/guidelines/view.h"

#include "analyzer/model/queries.h"
#include "analyzer/phrases/phrases.h"

#include <math.h>

enum { LISTED_SIZES = 3, LISTED_SITES = 3 };

bool same_rule(const struct saved_check *one, const struct saved_check *other)
{
    return text_is(one->guideline, other->guideline) && text_is(one->slower, other->slower) &&
           text_is(one->than, other->than) && one->than_calls == other->than_calls &&
           one->comm_size == other->comm_size;
}

struct broken_rule {
    struct saved_check_list violations; /* in the result's order */
    double saved_seconds;
};

struct broken_rules {
    struct broken_rule *at;
    size_t count;
};

static struct broken_rules broken_rules_of(struct pool *pool, const struct saved_guidelines *result)
{
    struct broken_rules rules = {.at = pool_allocate(pool, result->violations.count, sizeof *rules.at)};
    EACH (violation, &result->violations) {
        size_t i = 0;
        while (i < rules.count && !same_rule(rules.at[i].violations.at, violation))
            i++;
        rules.count += i == rules.count;
        APPEND(pool, &rules.at[i].violations, *violation);
        rules.at[i].saved_seconds += violation->saving.saved_seconds;
    }
    SORT_FALLING(rule, &rules, rule->saved_seconds);
    return rules;
}

static struct phrase phrase_rival(const struct saved_check *check)
{
    if (text_is(check->guideline, "monotony"))
        return phrase("with more data");
    if (text_is(check->guideline, "split_robustness"))
        return phrase("the same data in %.0f calls", check->than_calls);
    return phrase("%s", text_is(check->guideline, "self") ? "itself" : check->than);
}

static struct phrase phrase_saving(const struct saved_guidelines *result, double saved)
{
    return phrase("%s (%s of the run)", phrase_seconds(saved).text,
                  phrase_percent(share_of(saved, result->trace.wall)).text);
}

static void put_violation(struct document *document, const struct saved_check *violation)
{
    struct phrase text =
        phrase("at %s: %s against %s", phrase_bytes(violation->bytes).text,
               phrase_seconds(violation->slower_seconds).text, phrase_seconds(violation->than_seconds).text);
    if (text_is(violation->guideline, "monotony"))
        phrase_append(&text, " at %s", phrase_bytes(violation->than_bytes).text);
    document_detail(document, "", "%s, %.2f times as long (p = %.1g)", text.text, violation->ratio,
                    violation->p);
    const struct saved_site_saving_list *sites = &violation->sites;
    EACH (site, sites)
        if (site_index < LISTED_SITES)
            document_detail(document, "  saves", "%s of %s in %s",
                            phrase_seconds(site->saving.saved_seconds).text,
                            phrase_seconds(site->saving.traced_seconds).text, phrase_site(&site->code).text);
    if (sites->count > LISTED_SITES)
        document_detail(document, "  and", "at %s",
                        phrase_count((double)(sites->count - LISTED_SITES), "more site").text);
}

static void put_rule(struct document *document, const struct saved_guidelines *result,
                     const struct broken_rule *rule, size_t number)
{
    const struct saved_check_list *violations = &rule->violations;
    const struct saved_check *worst = violations->at;
    struct phrase title = phrase("%s is slower than %s", worst->slower, phrase_rival(worst).text);
    if (result->has_trace)
        phrase_append(&title, " on %.0f ranks: %s", worst->comm_size,
                      phrase_saving(result, rule->saved_seconds).text);
    document_item(document, number, "%s", title.text);
    double smallest = INFINITY;
    double largest = 0;
    EACH (violation, violations) {
        if (violation_index < LISTED_SIZES) {
            put_violation(document, violation);
            continue;
        }
        smallest = fmin(smallest, violation->bytes);
        largest = fmax(largest, violation->bytes);
    }
    if (largest > smallest)
        document_detail(document, "", "and at %zu more sizes from %s to %s", violations->count - LISTED_SIZES,
                        phrase_bytes(smallest).text, phrase_bytes(largest).text);
    else if (largest > 0)
        document_detail(document, "", "and at %s", phrase_bytes(largest).text);
    if (document->html)
        plot_rule(document->out, result, worst);
}

static void put_summary(struct document *document, const struct saved_guidelines *result)
{
    const struct saved_traced_run *trace = &result->trace;
    const double checks = (double)result->checks.count;
    const double violated = (double)result->violations.count;
    double undecided = 0;
    EACH (check, &result->checks)
        undecided += text_is(check->verdict, "undecided");
    document_title(document, "%s on %s: %s in %s", result->library, phrase_count(result->ranks, "rank").text,
                   violated > 0 ? phrase_count(violated, "violation").text : "no violation",
                   phrase_count(checks, "check").text);
    if (checks > 0)
        document_line(document, TONE_FAINT,
                      "%s held and %s stayed undecided, in %s. A violation is at least %s slower, with p "
                      "at most %g over all checks. Sizes are per pair of ranks.",
                      phrase_number(checks - violated - undecided).text, phrase_number(undecided).text,
                      phrase_seconds(result->seconds).text, phrase_percent(result->effect).text,
                      result->significance);
    else
        document_line(document, TONE_PLAIN,
                      "The trace holds no call to check. Guidelines cover blocking collectives that move "
                      "data between two or more ranks, and a profile does not record those.");
    if (result->has_trace && violated > 0)
        document_line(document, TONE_PLAIN,
                      "The fastest forms would have saved %s, of %s that a rank spent in collectives without "
                      "waiting.",
                      phrase_saving(result, trace->saved_seconds).text,
                      phrase_seconds(trace->collective_seconds).text);
    EACH (warning, &result->warnings)
        document_line(document, TONE_ALERT, "Warning: %s.", warning->text);
}

void guidelines_write(struct document *document, const void *record, size_t top)
{
    const struct saved_guidelines *result = record;
    put_summary(document, result);
    struct pool pool = {0};
    const struct broken_rules rules = broken_rules_of(&pool, result);
    const size_t count = rules.count;
    if (count)
        document_heading(document, result->has_trace
                                       ? "Violations, by the run time that the faster form would have saved"
                                       : "Violations, the largest ratio first");
    for (size_t i = 0; i < count && i < top; i++)
        put_rule(document, result, &rules.at[i], i + 1);
    if (count > top)
        document_line(document, TONE_FAINT, "--top %zu shows the other %zu.", count, count - top);
    pool_free(&pool);
    if (document->html)
        plot_collectives(document, result);
    document_end(document);
}
