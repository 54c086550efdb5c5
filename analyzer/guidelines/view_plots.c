#include "analyzer/guidelines/view.h"
#include "analyzer/model/queries.h"
#include "analyzer/report/plot.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/json_tree.h"

#include <stdlib.h>

typedef bool check_filter(const json_t *one, const json_t *other);

static bool same_collective(const json_t *one, const json_t *other)
{
    return field_is(one, "slower", field_text(other, "slower")) &&
           field_number(one, "comm_size") == field_number(other, "comm_size");
}

/* The measured checks that are like `model`, largest size first. */
static json_t *checks_like(const json_t *result, const json_t *model, check_filter *alike)
{
    json_t *checks = json_array();
    EACH_ITEM (check, field(result, "checks"))
        if (field_number(check, "repetitions") > 0 && alike(check, model))
            json_array_append(checks, (json_t *)check);
    list_sort(checks, "bytes");
    return checks;
}

/* At each size, both sides of the check with the largest ratio. */
static void plot_checks(FILE *out, const json_t *checks, const char *rival)
{
    const size_t most = json_array_size(checks);
    double *bytes = allocate(3 * most, sizeof *bytes);
    double *slower = bytes + most;
    double *than = slower + most;
    size_t count = 0;
    for (size_t i = most; i-- > 0;) {
        const json_t *check = json_array_get(checks, i);
        if (!count || bytes[count - 1] != field_number(check, "bytes"))
            count++;
        else if (slower[count - 1] / than[count - 1] >= field_number(check, "ratio"))
            continue;
        bytes[count - 1] = field_number(check, "bytes");
        slower[count - 1] = field_number(check, "slower_seconds");
        than[count - 1] = field_number(check, "than_seconds");
    }
    const struct plot_series series[] = {
        {field_text(json_array_get(checks, 0), "slower"), bytes, slower, count}, {rival, bytes, than, count}};
    if (count)
        put_plot(out, (struct plot_axis){"bytes per pair of ranks", true, phrase_bytes},
                 (struct plot_axis){"time", true, phrase_seconds}, series, 2);
    free(bytes);
}

void plot_rule(FILE *out, const json_t *result, const json_t *check)
{
    json_t *checks = checks_like(result, check, same_rule);
    /* One point would only repeat the text. */
    if (json_array_size(checks) > 1)
        plot_checks(out, checks, field_is(check, "guideline", "emulation") ? "emulation" : "rival");
    json_decref(checks);
}

void plot_collectives(struct document *document, const json_t *result)
{
    const json_t *all = field(result, "checks");
    if (!json_array_size(all))
        return;
    document_heading(document, "Each collective and its fastest rival");
    fputs("<div class=\"columns\">\n", document->out);
    EACH_ITEM (check, all) {
        size_t first = 0;
        while (!same_collective(json_array_get(all, first), check))
            first++;
        if (first != check_index)
            continue;
        json_t *checks = checks_like(result, check, same_collective);
        plot_checks(document->out, checks,
                    phrase("fastest rival (%.0f ranks)", field_number(check, "comm_size")).text);
        json_decref(checks);
    }
    fputs("</div>\n", document->out);
}
