#include "analyzer/report/course_plots.h"

#include "analyzer/findings/course.h"
#include "analyzer/report/plot.h"
#include "common/min_max.h"

struct chart {
    const struct saved_result *result;
    struct usable_periods usable;
    double x[LONGEST_SERIES], y[PLOTTED_LINES][LONGEST_SERIES];
    struct phrase names[PLOTTED_LINES];
    struct plot_series series[PLOTTED_LINES];
    size_t count;
};

/* Gives the values to fill in, by usable period. */
static double *add_line(struct chart *chart, struct phrase name)
{
    const size_t line = chart->count++;
    chart->names[line] = name;
    chart->series[line] =
        (struct plot_series){chart->names[line].text, chart->x, chart->y[line], chart->usable.count};
    return chart->y[line];
}

static void draw(FILE *out, struct chart *chart, const char *title)
{
    put_plot(out, (struct plot_axis){"time since MPI_Init", false, phrase_seconds},
             (struct plot_axis){title, false, phrase_percent}, chart->series, chart->count);
    chart->count = 0;
}

static double cost_share(const struct chart *chart, size_t usable, double seconds)
{
    const struct saved_period *period = &chart->result->course.periods.at[chart->usable.at[usable]];
    return share_of(seconds, time_of_threads(chart->result, &period->seconds));
}

static double cost_of_group(const struct saved_course *course, size_t period, size_t group)
{
    double seconds = 0;
    EACH (cause, &course->causes)
        seconds += period < cause->late.count ? number_at(&cause->late.at[period], group) : 0;
    return seconds;
}

static void add_latest_groups(struct chart *chart)
{
    const struct saved_course *course = &chart->result->course;
    const size_t width = course->ranks_per_group;
    const size_t groups =
        course->causes.count && course->causes.at[0].late.count ? course->causes.at[0].late.at[0].count : 0;
    ranking order = {0};
    for (size_t group = 0; group < groups; group++) {
        double seconds = 0;
        for (size_t period = 0; period < course->periods.count; period++)
            seconds += cost_of_group(course, period, group);
        ranking_add(&order, NULL, seconds);
    }
    ranking_sort(&order);
    for (size_t place = 0; place < order.count && place < PLOTTED_LINES && order.at[place].value > 0;
         place++) {
        const size_t group = order.at[place].position, end = (group + 1) * width;
        double *shares = add_line(chart, width > 1 ? phrase("%zu-%zu", group * width,
                                                            (size_t)min_u64(end, chart->result->ranks) - 1)
                                                   : phrase("rank %zu", group));
        for (size_t i = 0; i < chart->usable.count; i++)
            shares[i] = cost_share(chart, i, cost_of_group(course, chart->usable.at[i], group));
    }
    TABLE_FREE(&order);
}

void put_course_plots(FILE *out, const struct saved_result *result)
{
    struct chart chart = {.result = result, .usable = usable_periods(result)};
    fputs("<div class=\"columns\">\n", out);
    double *waiting = add_line(&chart, phrase("all waiting"));
    for (size_t i = 0; i < chart.usable.count; i++) {
        const struct saved_period *period = &result->course.periods.at[chart.usable.at[i]];
        chart.x[i] = period->start + period->seconds.wall / 2;
        waiting[i] = cost_share(&chart, i, period->seconds.waiting);
    }
    EACH (cause, &result->course.causes) {
        if (chart.count == PLOTTED_LINES)
            break;
        double *shares = add_line(&chart, phrase("cause %zu", cause_index + 1));
        for (size_t i = 0; i < chart.usable.count; i++)
            shares[i] = cost_share(&chart, i, number_at(&cause->by_period, chart.usable.at[i]));
    }
    draw(out, &chart, "of the time");
    add_latest_groups(&chart);
    draw(out, &chart, "caused by");
    fputs("</div>\n", out);
}
