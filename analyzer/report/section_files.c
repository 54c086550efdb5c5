/* POSIX and stdio I/O, by file. */
#include "analyzer/report/sections.h"

static struct phrase phrase_moved(double bytes, double calls)
{
    return calls > 0 || bytes > 0 ? phrase("%s\t%s", phrase_bytes(bytes).text, phrase_number(calls).text)
                                  : phrase("-\t-");
}

void section_files(const struct view *view)
{
    const struct saved_file_list *files = &view->result->files;
    struct saved_file all = {0};
    EACH (file, files) {
        all.seconds += file->seconds;
        all.bytes_written += file->bytes_written;
        all.bytes_read += file->bytes_read;
    }
    if (!files->count || (view->brief && share_of_run(view, all.seconds) < MAJOR_SHARE))
        return;
    document_heading(view->document, "File I/O: %s, %s of the run; %s written, %s read",
                     phrase_seconds(all.seconds).text, phrase_percent(share_of_run(view, all.seconds)).text,
                     phrase_bytes(all.bytes_written).text, phrase_bytes(all.bytes_read).text);
    /* The first screen has room for the total alone. */
    if (view->brief)
        return;
    document_table(view->document, "time\t written\t   writes\t    read\t    reads\tranks\tfile");
    EACH (file, files)
        if (file_index < view->top)
            document_row(view->document, "%s\t%s\t%s\t%s\t%s", phrase_seconds(file->seconds).text,
                         phrase_moved(file->bytes_written, file->writes).text,
                         phrase_moved(file->bytes_read, file->reads).text,
                         file->has_ranks ? phrase_number(file->ranks).text : "-", file->name);
}
