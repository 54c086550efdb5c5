#include "analyzer/model/queries.h"
#include "analyzer/phrases/phrases.h"

#include <math.h>
#include <string.h>

struct phrase phrase_new_time(const char *qualifier, double time, double wall, double recorded)
{
    return phrase("the %s would take %s%s instead of %s (%s %s)",
                  wall - recorded > 0.01 * recorded ? "recorded part" : "run", qualifier,
                  phrase_seconds(time).text, phrase_seconds(recorded).text,
                  phrase_percent(share_of(fabs(time - recorded), recorded)).text,
                  time > recorded ? "more" : "less");
}

struct phrase phrase_range(double low, double high)
{
    struct phrase from = phrase_seconds(low);
    const struct phrase to = phrase_seconds(high);
    char *unit = strchr(from.text, ' ');
    if (unit && strchr(to.text, ' ') && text_is(unit, strchr(to.text, ' ')))
        *unit = '\0';
    return phrase("%s to %s", from.text, to.text);
}

struct phrase phrase_prediction(const struct saved_prediction *prediction, double wall, double recorded)
{
    const double paused = wall - recorded;
    return phrase("%s; likely %s",
                  phrase_new_time("", fmax(prediction->predicted_wall - paused, 0), wall, recorded).text,
                  phrase_range(fmax(prediction->low - paused, 0), fmax(prediction->high - paused, 0)).text);
}

struct phrase phrase_doubts(const struct saved_warning_list *doubts)
{
    struct phrase all = {""};
    EACH (doubt, doubts)
        phrase_append(&all, "%s%s",
                      !doubt_index                      ? ""
                      : doubt_index + 1 < doubts->count ? ", "
                                                        : ", and ",
                      doubt->text);
    return all;
}
