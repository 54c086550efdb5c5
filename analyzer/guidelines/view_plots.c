#include "analyzer/guidelines/view.h"
#include "analyzer/model/queries.h"
#include "analyzer/report/plot.h"
#include "analyzer/support/allocate.h"

#include <stdlib.h>

typedef bool check_filter(const struct saved_check *one, const struct saved_check *other);

static bool same_collective(const struct saved_check *one, const struct saved_check *other)
{
    return text_is(one->slower, other->slower) && one->comm_size == other->comm_size;
}

/* The measured checks that are like `model`, largest size first. The caller frees the table. */
static ranking checks_like(const struct saved_guidelines *result, const struct saved_check *model,
                           check_filter *alike)
{
    ranking checks = {0};
    EACH (check, &result->checks)
        if (check->repetitions > 0 && alike(check, model))
            ranking_add(&checks, check, check->bytes);
    ranking_sort(&checks);
    return checks;
}

/* At each size, both sides of the check with the largest ratio. */
static void plot_checks(FILE *out, const ranking *checks, const char *name, const char *rival)
{
    const size_t most = checks->count;
    double *bytes = allocate(3 * most, sizeof *bytes);
    double *slower = bytes + most;
    double *than = slower + most;
    size_t count = 0;
    for (size_t i = most; i-- > 0;) {
        const struct saved_check *check = checks->at[i].item;
        if (!count || bytes[count - 1] != check->bytes)
            count++;
        else if (slower[count - 1] / than[count - 1] >= check->ratio)
            continue;
        bytes[count - 1] = check->bytes;
        slower[count - 1] = check->slower_seconds;
        than[count - 1] = check->than_seconds;
    }
    const struct plot_series series[] = {{name, bytes, slower, count}, {rival, bytes, than, count}};
    if (count)
        put_plot(out, (struct plot_axis){"bytes per pair of ranks", true, phrase_bytes},
                 (struct plot_axis){"time", true, phrase_seconds}, series, 2);
    free(bytes);
}

void plot_rule(FILE *out, const struct saved_guidelines *result, const struct saved_check *check)
{
    ranking checks = checks_like(result, check, same_rule);
    /* One point would only repeat the text. */
    if (checks.count > 1)
        plot_checks(out, &checks, check->slower,
                    text_is(check->guideline, "emulation") ? "emulation" : "rival");
    TABLE_FREE(&checks);
}

void plot_collectives(struct document *document, const struct saved_guidelines *result)
{
    const struct saved_check_list *all = &result->checks;
    if (!all->count)
        return;
    document_heading(document, "Each collective and its fastest rival");
    fputs("<div class=\"columns\">\n", document->out);
    EACH (check, all) {
        size_t first = 0;
        while (!same_collective(&all->at[first], check))
            first++;
        if (first != check_index)
            continue;
        ranking checks = checks_like(result, check, same_collective);
        plot_checks(document->out, &checks, check->slower,
                    phrase("fastest rival (%.0f ranks)", check->comm_size).text);
        TABLE_FREE(&checks);
    }
    fputs("</div>\n", document->out);
}
