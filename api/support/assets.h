/* The files that are embedded in the binary. cmake/Assets.cmake generates the table. */
#pragma once

#include "api/support/text.h"

struct asset {
    const char *path;
    struct text content;
};

extern const struct asset assets[];
extern const size_t asset_count;

/* Returns the asset at `path`, or NULL if there is none. */
const struct asset *asset_get_by_name(struct text path);

/* Returns the content of the asset at `path`, or an absent text if there is none. */
struct text asset_get_content(struct text path);
