/* What was done to the time stamps, and how far they can be trusted. */
#include "analyzer/report/sections.h"

static void put_drift(const struct view *view, const struct saved_drift *drift)
{
    const struct phrase hosts = phrase_count(drift->hosts, "host");
    const double corrected = drift->corrected;
    const double coverage = drift->coverage;
    struct phrase line = corrected > 0 ? phrase("Clock drift of up to %s between %s was corrected. ",
                                                phrase_seconds(corrected).text, hosts.text)
                                       : phrase("The clocks of %s were left as recorded. ", hosts.text);
    if (coverage <= 0) {
        document_line(view->document, TONE_PLAIN,
                      "%sTheir uncertainty is unknown, since no traffic went both ways.", line.text);
        return;
    }
    phrase_append(&line, "Remaining uncertainty: %s, at worst %s", phrase_seconds(drift->uncertainty).text,
                  phrase_seconds(drift->worst_uncertainty).text);
    if (coverage < 0.995)
        phrase_append(&line, "; unknown for %s of the run, where no traffic went both ways",
                      phrase_percent(1 - coverage).text);
    document_line(view->document, corrected > 0 ? TONE_PLAIN : TONE_FAINT, "%s.", line.text);
}

void clocks_note(const struct view *view)
{
    const struct saved_clocks *clocks = &view->result->clocks;
    const double removed = clocks->violations_removed;
    const double shift = clocks->largest_shift;
    const double left = view->result->counts.clock_violations;
    if (clocks->has_drift)
        put_drift(view, &clocks->drift);
    if (!clocks->has_largest_shift)
        return;
    if (removed + left + shift <= 0)
        document_line(view->document, TONE_FAINT, "Clock correction found no violation to remove.");
    else
        document_line(view->document, TONE_PLAIN, "Clock correction removed %s%s.%s",
                      phrase_count(removed, "violation").text,
                      shift > 0 ? phrase("; the largest shift was %s", phrase_seconds(shift).text).text : "",
                      left > 0 ? " The others contradict each other, so records must be missing." : "");
}
