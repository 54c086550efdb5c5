#include "analyzer/report/whatif_view.h"

#include "analyzer/model/queries.h"
#include "analyzer/model/whatif.h"
#include "analyzer/phrases/phrases.h"

static void put_changes(struct document *document, const struct saved_whatif *answer)
{
    document_heading(document, "Each alone");
    document_table(document, "run time\tchange\twhat");
    EACH (change, &answer->changes)
        document_row(
            document, "%s\t%s\t%s (likely %s)", phrase_seconds(change->predicted.predicted_wall).text,
            phrase_percent_change(share_of(change->predicted.predicted_wall - answer->wall, answer->wall))
                .text,
            change->text, phrase_range(change->predicted.low, change->predicted.high).text);
}

static void put_network(struct document *document, const struct saved_network *network)
{
    if (network->has_latency || network->has_bandwidth)
        document_line(
            document, TONE_FAINT, "The recorded run had %s%s%s.",
            network->has_latency ? phrase("a latency of %s", phrase_seconds(network->latency).text).text : "",
            network->has_latency && network->has_bandwidth ? " and " : "",
            network->has_bandwidth ? phrase("a bandwidth of %s/s", phrase_bytes(network->bandwidth).text).text
                                   : "");
}

void whatif_write(struct document *document, const void *record, size_t top)
{
    (void)top;
    const struct saved_whatif *answer = record;
    const size_t count = answer->changes.count;
    if (count)
        document_title(document, "If you %s, %s.",
                       count == 1 ? answer->changes.at[0].text : phrase("make these %zu changes", count).text,
                       phrase_prediction(&answer->predicted, answer->wall, answer->wall).text);
    else
        document_title(document, "The run took %s, and its replay with no change takes %s.",
                       phrase_seconds(answer->wall).text, phrase_seconds(answer->replayed_wall).text);
    if (count && answer->predicted.doubts.count)
        document_line(document, TONE_ALERT, "This is shaky: %s.",
                      phrase_doubts(&answer->predicted.doubts).text);
    put_network(document, &answer->network);
    EACH (warning, &answer->warnings)
        document_item(document, 0, "Warning: %s", warning->text);
    if (count > 1)
        put_changes(document, answer);
    document_end(document);
}
