#include "api/job/exploration_result.h"

#include <stdlib.h>

#include "api/support/arena.h"

void outcome_free(struct outcome *outcome, ls_loop *loop)
{
    outcome->output.lines.loop = outcome->texts.loop = loop;
    buffer_free(&outcome->output.lines);
    buffer_free(&outcome->texts);
}

void exploration_result_free(struct exploration_result *exploration, ls_loop *loop)
{
    for (size_t i = 0; exploration && i < exploration->outcome_count; i++)
        outcome_free(&exploration->outcomes[i], loop);
    if (exploration)
        outcome_free(&exploration->margin.outcome, loop);
}

struct outcome_counts count_outcomes(const struct exploration_result *exploration)
{
    struct outcome_counts counts = {};
    for (size_t i = 0; i < exploration->outcome_count; i++) {
        const struct outcome *outcome = &exploration->outcomes[i];
        counts.failed += outcome_is_failure(outcome);
        counts.inconclusive += outcome->is_inconclusive;
        counts.random += outcome_is_random(outcome) && !outcome->is_inconclusive;
    }
    return counts;
}

struct operation_row *operation_table_get_row(struct operation_table *table, ls_arena *arena,
                                              const char *name, const char *location)
{
    struct operation_row *row = table->rows;
    for (; row < table->rows + table->count; row++) {
        if (strcmp(row->location, location) == 0 && strcmp(row->name, name) == 0)
            return row;
    }
    location = table->count < COUNT_OF(table->rows)
                   ? arena_copy_text(arena, text_from_string(location))
                   : NULL;
    if (!location)
        return NULL;
    table->count++;
    *row = (struct operation_row){name, location, 0};
    return row;
}

static int compare_rows(const void *left, const void *right)
{
    const struct operation_row *a = left;
    const struct operation_row *b = right;
    return a->value != b->value ? (a->value < b->value) - (a->value > b->value)
                                : strcmp(a->location, b->location);
}

void operation_table_sort(struct operation_table *table)
{
    qsort(table->rows, table->count, sizeof *table->rows, compare_rows);
}
