#include "analyzer/model/queries.h"
#include "analyzer/phrases/phrases.h"
#include "patterns/pattern.h"

#include <ctype.h>

static struct phrase phrase_doing(const struct saved_origin *origin)
{
    static const char *const words[][2] = {{"io", "did file I/O"},
                                           {"blocked", "slept or was blocked"},
                                           {"kernel", "was in the kernel"},
                                           {"preempted", "had no core"}};
    const char *doing = "was";
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        doing = text_is(origin->site.reason, words[i][0]) ? words[i][1] : doing;
    const struct saved_site *code = origin->function.path.count ? &origin->function : &origin->site;
    if (site_is_on_stream(code))
        return phrase("was held by the %s", phrase_activity(code).text);
    if (code == &origin->site && !text_is(code->kind, "region"))
        return phrase("%s in %s%s", doing, text_is(code->kind, "between") ? "the " : "",
                      phrase_activity(code).text);
    return phrase("%s in %s%s", doing, phrase_function(site_function(code, 0)).text,
                  *code->source ? phrase(" (%s)", code->source).text : "");
}

struct phrase phrase_origin(const struct saved_result *result, const struct saved_chain *chain)
{
    const struct saved_origin *origin = &chain->origin;
    struct phrase sentence = phrase(
        "%s %.380s for %s", phrase_thread(result, origin->rank, origin->has_thread, origin->thread).text,
        phrase_doing(origin).text, phrase_seconds(origin->site.seconds).text);
    sentence.text[0] = (char)toupper(sentence.text[0]);
    const struct pattern *pattern =
        chain->hops.count ? pattern_find(TABLE_LAST(&chain->hops)->pattern) : NULL;
    if (chain->hops.count && !(pattern && pattern->of_device)) {
        const struct saved_instance *wait = &chain->hops.at[chain->hops.count - 1].wait;
        phrase_append(&sentence, " longer than %s",
                      phrase_thread(result, wait->rank, wait->has_thread, wait->thread).text);
    }
    phrase_append(&sentence, ".");
    return sentence;
}

struct phrase phrase_origin_evidence(const struct saved_chain *chain)
{
    const struct saved_origin *origin = &chain->origin;
    if (!chain->hops.count)
        return phrase("No wait is typical of this finding, so this is only a place where it happens.");
    struct phrase evidence =
        phrase("That explains %s of why it was late.", phrase_percent(origin->share).text);
    if (origin->site.samples > 0)
        phrase_append(&evidence, " It was seen here by %s.",
                      phrase_count(origin->site.samples, "sample").text);
    else if (*origin->site.reason)
        phrase_append(
            &evidence,
            " This stretch has too few samples, so the %s is the likely one, by those of the whole run.",
            origin->function.path.count ? "function" : "reason");
    return evidence;
}
