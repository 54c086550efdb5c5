#include "analyzer/report/html_page.h"

#include "analyzer/report/page/assets.h"
#include "analyzer/support/escape.h"

void html_begin(FILE *out, bool is_served, const char *title)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" "
          "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'",
          out);
    fputs(is_served ? "; connect-src 'self'\">\n<title>" : "\">\n<title>", out);
    put_markup(out, title);
    fprintf(out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<main>\n", page_style);
}

void html_end(FILE *out)
{
    fputs("</main>\n<footer>Made by Tarry " TARRY_VERSION "</footer>\n</body>\n</html>\n", out);
}
