#include "api/script/instance/source_locations.h"

#include <unistr.h>

enum { INITIAL_CAPACITY = 16, MAX_EXCERPT_BYTES = 100, LEADING_CONTEXT_BYTES = 20 };

struct location_entry {
    ls_map_node node;
    uint32_t label;
    struct text name; /* FILE:LINE:COLUMN */
    struct source_excerpt excerpt;
};

/* A full table is replaced by a grown copy. The old one stays allocated, since other threads may
 * be reading it. */
struct location_table {
    _Atomic uint32_t count;
    uint32_t capacity;
    struct location_entry *entries[];
};

struct source_file source_file_create(const char *name, struct text text)
{
    text_skip_prefix(&text, "\ufeff");
    return (struct source_file){.name = name, .text = text};
}

void location_resolver_add_file(struct location_resolver *resolver, struct source_file file)
{
    struct source_file *copy = ls_scope_alloc(resolver->execution->scope, sizeof *copy);
    if (!copy)
        return;
    *copy = file;
    copy->next = resolver->files;
    resolver->files = copy;
}

/* Returns the line count. Unless `starts` is NULL, stores each line's offset in it, and then the
 * text's length. */
static uint32_t index_lines(struct text text, uint32_t *starts)
{
    uint32_t count = 0;
    for (struct text rest = text; rest.bytes; text_take_line(&rest), count++) {
        if (starts)
            starts[count] = (uint32_t)(rest.bytes - text.bytes);
    }
    if (starts)
        starts[count] = (uint32_t)text.length;
    return count;
}

bool source_file_index_lines(struct source_file *file, ls_arena *arena)
{
    file->line_starts =
        ls_arena_alloc(arena, (index_lines(file->text, NULL) + 1) * sizeof(uint32_t));
    file->line_count = file->line_starts ? index_lines(file->text, file->line_starts) : 0;
    return file->line_starts != NULL;
}

static struct text find_line(struct location_resolver *resolver,
                             const struct source_location *location)
{
    struct source_file *file = resolver->files;
    while (file && strcmp(file->name, location->file) != 0)
        file = file->next;
    if (file && !file->line_starts && !source_file_index_lines(file, &resolver->arena))
        ls_scope_stop(resolver->execution->scope, LS_STOP_MEMORY, NULL);
    if (!file || !location->line || location->line > file->line_count)
        return text_from_string("");
    const uint32_t *start = &file->line_starts[location->line - 1];
    return (struct text){file->text.bytes + start[0], start[1] - start[0]};
}

/* Returns `line`, or at most MAX_EXCERPT_BYTES of it around `column`. */
static struct text get_excerpt(struct text line, uint32_t column)
{
    while (line.length && strchr("\r\n", line.bytes[line.length - 1]))
        line.length--;
    size_t start =
        column > MAX_EXCERPT_BYTES && column <= line.length ? column - LEADING_CONTEXT_BYTES : 0;
    while (start && (line.bytes[start] & 0xc0) == 0x80)
        start--;
    line = text_trim((struct text){line.bytes + start, line.length - start});
    line.length = line.length < MAX_EXCERPT_BYTES ? line.length : MAX_EXCERPT_BYTES;
    const char *invalid_byte = (const char *)u8_check((const uint8_t *)line.bytes, line.length);
    return (struct text){line.bytes,
                         invalid_byte ? (size_t)(invalid_byte - line.bytes) : line.length};
}

static struct location_table *reserve_entry(struct execution *execution)
{
    struct location_table *table = execution->instance->locations->table;
    if (table && table->count < table->capacity)
        return table;
    uint32_t count = table ? table->capacity : 0;
    uint32_t capacity = table ? 2 * count : INITIAL_CAPACITY;
    struct location_table *grown =
        execution_alloc(execution, sizeof *grown + capacity * sizeof(struct location_entry *));
    if (!grown)
        return NULL;
    *grown = (struct location_table){count, capacity};
    for (uint32_t i = 0; i < count; i++)
        grown->entries[i] = table->entries[i];
    execution->instance->locations->table = grown;
    return grown;
}

static struct location_entry *add_entry(struct location_resolver *resolver,
                                        const struct source_location *location)
{
    struct execution *execution = resolver->execution;
    struct text line = execution->result->trace.is_enabled
                           ? get_excerpt(find_line(resolver, location), location->column)
                           : text_from_string("");
    size_t size = strlen(location->file) + (size_t)2 * MAX_UINT_DIGITS +
                  strlen(location->function) + line.length;
    struct location_table *table = reserve_entry(execution);
    struct location_entry *entry = table ? execution_alloc(execution, sizeof *entry + size) : NULL;
    if (!entry)
        return NULL;
    char *name = (char *)(entry + 1);
    char *function = write_uint(
        write_string(
            write_uint(write_string(write_string(name, location->file), ":"), location->line), ":"),
        location->column);
    char *code = stpcpy(function, location->function) + 1;
    *write_text(code, line) = '\0';
    *entry = (struct location_entry){.label = table->count,
                                     .name = {name, (size_t)(function - name)},
                                     .excerpt = {*function ? function : NULL, code}};
    table->entries[entry->label] = entry;
    atomic_store_explicit(&table->count, entry->label + 1, memory_order_release);
    return entry;
}

bool location_resolver_open(struct location_resolver *resolver, struct execution *execution,
                            struct source_file main)
{
    *resolver = (struct location_resolver){
        execution, .arena = {.loop = execution->loop, .account = execution->account}};
    struct source_location start = {.line = 1, .column = 1};
    *write_string(start.file, main.name) = '\0';
    location_resolver_add_file(resolver, main);
    return ls_map_init(&resolver->by_position) && add_entry(resolver, &start);
}

void location_resolver_close(struct location_resolver *resolver)
{
    ls_map_free(&resolver->by_position);
    ls_arena_free(&resolver->arena);
}

uint32_t get_position_label(struct location_resolver *resolver, JSContext *context,
                            struct code_position position, uint32_t fallback)
{
    if (!position.function)
        return fallback;
    uint64_t key = (uintptr_t)code_position_get_key(position);
    ls_map_node *node = ls_map_find(&resolver->by_position, key);
    if (node)
        return LS_OWNER(node, struct location_entry, node)->label;
    struct source_location location;
    code_position_resolve(context, position, &location);
    struct location_entry *entry = add_entry(resolver, &location);
    if (!entry)
        return fallback;
    code_position_pin(position);
    entry->node.key = key;
    ls_map_insert(&resolver->by_position, &entry->node);
    return entry->label;
}

uint32_t add_location_label(struct location_resolver *resolver,
                            const struct source_location *location, uint32_t fallback)
{
    const struct location_entry *entry = add_entry(resolver, location);
    return entry ? entry->label : fallback;
}

static const struct location_entry *find_entry(const struct source_locations *locations,
                                               uint32_t label)
{
    const struct location_table *table = locations->table;
    uint32_t count = table ? table->count : 0;
    return count ? table->entries[label < count ? label : MAIN_LABEL] : NULL;
}

char *script_write_location(char *out, const struct source_locations *locations, uint32_t label,
                            const char *main_file)
{
    const struct location_entry *entry = find_entry(locations, label);
    return entry ? write_text(out, entry->name)
                 : write_string(write_string(out, main_file), ":1:1");
}

struct source_excerpt script_get_excerpt(const struct source_locations *locations, uint32_t label)
{
    const struct location_entry *entry = find_entry(locations, label);
    return entry ? entry->excerpt : (struct source_excerpt){NULL, ""};
}
