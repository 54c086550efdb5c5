#include "analyzer/report/plot.h"

#include "analyzer/support/escape.h"

#include <math.h>
#include <string.h>

enum {
    WIDTH = 560,
    HEIGHT = 300,
    LEFT = 78,
    RIGHT = 530,
    TOP = 40,
    BOTTOM = 250,
    Y_STEPS = 4,
    LABEL_GAP = 58
};

/* Maps values to pixels. `low` and `high` are logarithms on a logarithmic axis. */
struct scale {
    struct plot_axis axis;
    double low, high, from, to;
};

static double level(const struct scale *scale, double value)
{
    return scale->axis.logarithmic ? log(value) : value;
}

static double pixel(const struct scale *scale, double value)
{
    return scale->from +
           (scale->to - scale->from) * (level(scale, value) - scale->low) / (scale->high - scale->low);
}

static struct scale fit(struct plot_axis axis, bool is_x, const struct plot_series *series, size_t count)
{
    struct scale scale = {axis, axis.logarithmic ? INFINITY : 0, -INFINITY, is_x ? LEFT : BOTTOM,
                          is_x ? RIGHT : TOP};
    for (size_t i = 0; i < count; i++)
        for (size_t point = 0; point < series[i].count; point++) {
            const double value = level(&scale, (is_x ? series[i].x : series[i].y)[point]);
            if (isfinite(value)) {
                scale.low = fmin(scale.low, value);
                scale.high = fmax(scale.high, value);
            }
        }
    scale.low = isfinite(scale.low) ? scale.low : 0;
    scale.high = scale.high > scale.low ? scale.high : scale.low + 1;
    return scale;
}

static void put_label(FILE *out, double x, double y, const char *anchor, const char *text)
{
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", x, y, anchor);
    put_markup(out, text);
    fputs("</text>\n", out);
}

static void put_axes(FILE *out, const struct scale *x, const struct scale *y, const struct plot_series *marks)
{
    for (int step = 0; step <= Y_STEPS; step++) {
        const double height = y->low + (y->high - y->low) * step / Y_STEPS;
        const double value = y->axis.logarithmic ? exp(height) : height;
        fprintf(out, "<path class=\"grid\" d=\"M%d %.1fH%d\"/>\n", LEFT, pixel(y, value), RIGHT);
        put_label(out, LEFT - 8, pixel(y, value) + 4, "end", y->axis.label(value).text);
    }
    double previous = -INFINITY;
    for (size_t point = 0; point < marks->count; point++) {
        const double at = pixel(x, marks->x[point]);
        if (!isfinite(at) || fabs(at - previous) < LABEL_GAP)
            continue;
        put_label(out, at, BOTTOM + 18, "middle", x->axis.label(marks->x[point]).text);
        previous = at;
    }
    put_label(out, (LEFT + RIGHT) / 2.0, HEIGHT - 10, "middle", x->axis.title);
    put_label(out, LEFT - 8, TOP - 20, "end", y->axis.title);
}

static void put_series(FILE *out, const struct scale *x, const struct scale *y,
                       const struct plot_series *series)
{
    char pen = 'M';
    fputs("<path d=\"", out);
    for (size_t i = 0; i < series->count; i++)
        if (isfinite(pixel(x, series->x[i]) + pixel(y, series->y[i]))) {
            fprintf(out, "%c%.1f %.1f", pen, pixel(x, series->x[i]), pixel(y, series->y[i]));
            pen = 'L';
        }
    fputs("\"/>\n", out);
    for (size_t i = 0; i < series->count; i++)
        if (isfinite(pixel(x, series->x[i]) + pixel(y, series->y[i]))) {
            fprintf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\"><title>", pixel(x, series->x[i]),
                    pixel(y, series->y[i]));
            put_markup(
                out,
                phrase("%s: %s", x->axis.label(series->x[i]).text, y->axis.label(series->y[i]).text).text);
            fputs("</title></circle>\n", out);
        }
}

void put_plot(FILE *out, struct plot_axis x, struct plot_axis y, const struct plot_series *series,
              size_t count)
{
    if (!count)
        return;
    const struct scale x_scale = fit(x, true, series, count);
    const struct scale y_scale = fit(y, false, series, count);
    fprintf(out, "<svg class=\"plot\" viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"", WIDTH, HEIGHT);
    put_markup(out, phrase("%s over %s", y.title, x.title).text);
    fputs("\">\n", out);
    put_axes(out, &x_scale, &y_scale, series);
    double legend = LEFT + 10;
    for (size_t i = 0; i < count; i++) {
        fprintf(out, "<g class=\"series series-%zu\">\n<path d=\"M%.1f %dh22\"/>\n", i % 4, legend, TOP - 24);
        put_label(out, legend + 27, TOP - 20, "start", series[i].name);
        legend += 45 + 6.5 * (double)strlen(series[i].name);
        put_series(out, &x_scale, &y_scale, &series[i]);
        fputs("</g>\n", out);
    }
    fputs("</svg>\n", out);
}
