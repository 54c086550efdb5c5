/* Serves a viewer's page and answers over HTTP, on 127.0.0.1 only. Other users of the host can connect there,
 * so every request must carry the secret. No request names a file. */
#pragma once

#include "analyzer/view/viewer.h"

enum { SECRET_BYTES = 16 };

struct server {
    struct MHD_Daemon *daemon;
    unsigned port;
    char secret[2 * SECRET_BYTES + 1];
    struct viewer *viewer;
    char *page;
    size_t page_size;
};

/* Port 0 is any free one. `server` must not move. A failure goes to fail_later. */
bool server_listen(struct server *server, unsigned port);
/* Prints the address, and serves until a signal asks the process to end. */
void server_run(struct server *server, struct viewer *viewer);
/* Takes a server of all zeros too. */
void server_close(struct server *server);
