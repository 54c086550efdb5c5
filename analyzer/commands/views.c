#include "analyzer/commands/views.h"

#include "analyzer/model/json_writer.h"
#include "analyzer/phrases/phrases.h"
#include "analyzer/report/html_page.h"
#include "analyzer/support/output.h"

bool write_view(const struct arguments *arguments, const struct shape *shape, const void *record,
                view_writer *write, size_t top)
{
    struct output output;
    if (!output_open(&output, argument_text(arguments, "output")))
        return false;
    if (argument_is(arguments, "format", "json")) {
        json_t *tree = record_write(shape, record);
        put_json(output.stream, tree);
        json_decref(tree);
    } else if (argument_is(arguments, "format", "html")) {
        struct document document = document_html(output.stream);
        html_begin(output.stream, false, phrase("Tarry: %s", arguments->command->name).text);
        write(&document, record, top);
        html_end(output.stream);
    } else {
        struct document document = document_text(output.stream);
        write(&document, record, top);
    }
    return output_close(&output);
}
