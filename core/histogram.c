#include <loopscope/histogram.h>

enum { SUB_BUCKET_BITS = 4, SUB_BUCKET_COUNT = 1 << SUB_BUCKET_BITS };

void ls_counter_add(uint64_t *counter, uint64_t amount)
{
    /* With a single writer, a load and a store suffice, and cost far less than an atomic add. */
    volatile uint64_t *shared = counter;
    __atomic_store_n(shared, __atomic_load_n(shared, __ATOMIC_RELAXED) + amount, __ATOMIC_RELAXED);
}

void ls_counters_copy(void *destination, const void *source, size_t size)
{
    uint64_t *to = destination;
    const uint64_t *from = source;
    for (size_t i = 0; i < size / sizeof *to; i++)
        to[i] = __atomic_load_n(&from[i], __ATOMIC_RELAXED);
}

size_t ls_histogram_get_index(uint64_t ns)
{
    unsigned shift = 63U - (unsigned)__builtin_clzll(ns | SUB_BUCKET_COUNT) - SUB_BUCKET_BITS;
    size_t index = (size_t)shift * SUB_BUCKET_COUNT + (size_t)(ns >> shift);
    return index < LS_HISTOGRAM_BUCKETS ? index : LS_HISTOGRAM_BUCKETS - 1;
}

void ls_histogram_record(ls_histogram *histogram, uint64_t ns)
{
    ls_counter_add(&histogram->counts[ls_histogram_get_index(ns)], 1);
    ls_counter_add(&histogram->sum_ns, ns);
}

uint64_t ls_histogram_get_lower_bound(size_t index)
{
    return index < SUB_BUCKET_COUNT ? index
                                    : (uint64_t)(SUB_BUCKET_COUNT + index % SUB_BUCKET_COUNT)
                                          << (index / SUB_BUCKET_COUNT - 1);
}

uint64_t ls_histogram_get_midpoint(size_t index)
{
    return (ls_histogram_get_lower_bound(index) + ls_histogram_get_lower_bound(index + 1)) / 2;
}

void ls_histogram_quantiles(const ls_histogram *histogram, const double *quantiles, size_t count,
                            uint64_t *ns)
{
    uint64_t total = 0;
    for (size_t i = 0; i < LS_HISTOGRAM_BUCKETS; i++)
        total += histogram->counts[i];
    size_t index = 0;
    uint64_t cumulative_count = histogram->counts[0];
    for (size_t i = 0; i < count; i++) {
        double exact_rank = quantiles[i] * (double)total;
        uint64_t rank = (uint64_t)exact_rank + ((double)(uint64_t)exact_rank < exact_rank);
        while (cumulative_count < total && (cumulative_count < rank || cumulative_count == 0))
            cumulative_count += histogram->counts[++index];
        ns[i] = ls_histogram_get_midpoint(index);
    }
}

/* An event that arrives during a span waits for the rest of it. So the total time during which an
 * arrival would wait longer than x is the sum of (span - x) over the spans longer than x. This
 * function solves that equation for x. */
void ls_lag_quantiles(const ls_histogram *spans, uint64_t idle_ns, const double *quantiles,
                      size_t count, uint64_t *ns)
{
    double period = (double)idle_ns;
    for (size_t i = 0; i < LS_HISTOGRAM_BUCKETS; i++) {
        if (spans->counts[i])
            period += (double)spans->counts[i] * (double)ls_histogram_get_midpoint(i);
    }
    double longer_count = 0;
    double longer_ns = 0;
    size_t index = LS_HISTOGRAM_BUCKETS;
    for (size_t i = count; i-- > 0;) {
        double time_above = (1 - quantiles[i]) * period;
        for (; index > 0; index--) {
            if (!spans->counts[index - 1])
                continue;
            double span = (double)ls_histogram_get_midpoint(index - 1);
            if (longer_count > 0 && longer_ns - longer_count * span >= time_above)
                break;
            longer_count += (double)spans->counts[index - 1];
            longer_ns += (double)spans->counts[index - 1] * span;
        }
        ns[i] = longer_ns > time_above ? (uint64_t)((longer_ns - time_above) / longer_count) : 0;
    }
}
