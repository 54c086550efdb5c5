/* The page's style and script, which the build joins and embeds from this folder. */
#pragma once

extern const char page_style[];
extern const char page_script[];
