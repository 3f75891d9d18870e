#include "api/metrics/durations.h"

#include "api/support/buffer.h"

/* clang-format off */
#define SECONDS(count) {(uint64_t)((count)*1e9 + 0.5), LITERAL(#count)}
/* clang-format on */

const struct bucket_bound bucket_bounds[] = {
    SECONDS(0.00001), SECONDS(0.0001), SECONDS(0.0005),
    SECONDS(0.001),   SECONDS(0.0025), SECONDS(0.005),
    SECONDS(0.01),    SECONDS(0.025),  SECONDS(0.05),
    SECONDS(0.1),     SECONDS(0.25),   SECONDS(0.5),
    SECONDS(1),       SECONDS(2.5),    SECONDS(5),
    SECONDS(10),      SECONDS(30),     {UINT64_MAX, LITERAL("+Inf")},
};

/* Copies `name` to `label`, and replaces each control character except a line feed with '?'. The
 * Prometheus format cannot escape them, and a terminal could interpret them. */
static void mask_control_characters(char *label, const char *name)
{
    for (const unsigned char *c = (const unsigned char *)name; *c; c++) {
        bool is_c1_control = c[0] == 0xc2 && c[1] < 0xa0;
        c += is_c1_control;
        *label++ = (char)(is_c1_control || *c == 0x7f || (*c < ' ' && *c != '\n') ? '?' : *c);
    }
    *label = '\0';
}

static size_t find_slot(const struct job_names *names, const char *name)
{
    for (size_t slot = 0, count = names->count; slot < count; slot++) {
        if (strcmp(names->names[slot], name) == 0)
            return slot;
    }
    return OTHER_SLOT;
}

static size_t find_or_assign_slot(struct job_names *names, const char *job_name)
{
    if (!job_name || !*job_name)
        return UNNAMED_SLOT;
    char name[MAX_NAME_BYTES + 1];
    mask_control_characters(name, job_name);
    bool was_full = names->count == MAX_NAMED_SLOTS;
    size_t slot = find_slot(names, name);
    if (slot != OTHER_SLOT || was_full || strcmp(name, "other") == 0)
        return slot;
    uv_mutex_lock(&names->lock);
    slot = find_slot(names, name);
    if (slot == OTHER_SLOT && names->count < MAX_NAMED_SLOTS) {
        slot = names->count;
        *write_string(names->names[slot], name) = '\0';
        names->count++;
    }
    uv_mutex_unlock(&names->lock);
    return slot;
}

void durations_record(struct durations *durations, struct job_names *names,
                      const struct result *result)
{
    size_t slot = find_or_assign_slot(names, result->settings->name);
    struct buckets *buckets = &durations->by_name[slot][result->status];
    uint64_t duration_ns = result_get_duration_ns(result, 0);
    size_t bucket = 0;
    while (duration_ns > bucket_bounds[bucket].ns)
        bucket++;
    ls_counter_add(&buckets->counts[bucket], 1);
    ls_counter_add(&buckets->sum_ns, duration_ns);
    ls_histogram_record(&durations->histograms[slot], duration_ns);
}

const char *job_names_get(const struct job_names *names, size_t slot)
{
    if (slot >= MAX_NAMED_SLOTS)
        return slot == UNNAMED_SLOT ? "" : "other";
    return slot < names->count ? names->names[slot] : NULL;
}
