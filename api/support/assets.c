#include "api/support/assets.h"

const struct asset *asset_get_by_name(struct text path)
{
    for (const struct asset *asset = assets; asset < assets + asset_count; asset++) {
        if (text_equals_string(path, asset->path))
            return asset;
    }
    return NULL;
}

struct text asset_get_content(struct text path)
{
    const struct asset *asset = asset_get_by_name(path);
    return asset ? asset->content : (struct text){};
}
