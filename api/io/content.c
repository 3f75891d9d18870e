#include "api/io/content.h"

#include <stdlib.h>

#include "api/job/runner.h"

static bool grow_content(struct content *content, size_t capacity)
{
    struct execution *execution = content->execution;
    size_t added_bytes = capacity - content->capacity;
    if (!ls_account_charge_shared(execution->runner->budget, execution->account, added_bytes))
        return false;
    char *bytes = realloc(content->bytes, capacity);
    if (!bytes) {
        ls_account_uncharge_shared(execution->runner->budget, execution->account, added_bytes);
        return false;
    }
    content->bytes = bytes;
    content->capacity = capacity;
    return true;
}

bool content_append(struct content *content, const char *bytes, size_t length)
{
    if (!content || !length)
        return true;
    /* Unused capacity is charged too, so the growth factor is small. */
    size_t required_bytes = content->length + length;
    if (required_bytes > content->capacity &&
        !grow_content(content, required_bytes + content->length / 8)) {
        content->allocation_failed = true;
        return false;
    }
    memcpy(content->bytes + content->length, bytes, length);
    content->length = required_bytes;
    return true;
}

void content_free(struct content *content)
{
    struct execution *execution = content->execution;
    ls_account_uncharge_shared(execution->runner->budget, execution->account, content->capacity);
    free(content->bytes);
    *content = (struct content){.execution = execution};
}
