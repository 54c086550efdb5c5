/* Turns a linker's name into the one in the source. */
#pragma once

/* "_ZN4mesh4sendEi" gives "mesh::send", "__mesh_MOD_send" too, and "solve.isra.0" gives "solve". The caller
 * frees the result, which is NULL when memory ran out. */
char *demangle(const char *symbol);
