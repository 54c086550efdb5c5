/* Fetches debug files from the servers in DEBUGINFOD_URLS. The client library is loaded only by
 * debuginfod_open, so that no other run needs it or can reach a server. */
#pragma once

/* NULL after fail_later. */
struct debuginfod *debuginfod_open(void);
/* The path of the file in the client's cache, which the caller frees; or NULL, with errno set. */
char *debuginfod_fetch(struct debuginfod *servers, const char *build_id);
void debuginfod_close(struct debuginfod *servers);
