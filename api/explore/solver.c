#include "api/explore/solver.h"

#include "api/support/array.h"

static constexpr uint32_t NONE = UINT32_MAX;

struct node {
    int64_t ms;
    uint32_t first_out, first_in;
    /* These belong to the last search that visited the node. */
    int64_t distance;
    uint32_t search_id, parent_edge;
    bool is_queued;
};

struct edge {
    uint32_t from, to, next_out, next_in;
    int64_t offset_ms;
    int64_t flow; /* This is positive only while the edge has no slack. */
};

/* The previous value of a node's time, or of an edge's flow. */
struct undo_entry {
    bool is_flow;
    uint32_t index;
    int64_t value;
};

static struct node *get_node(const struct solver *solver, uint32_t index)
{
    return &ARRAY_ITEMS(solver->nodes, struct node)[index];
}

static struct edge *get_edge(const struct solver *solver, uint32_t index)
{
    return &ARRAY_ITEMS(solver->edges, struct edge)[index];
}

bool solver_has_failed(const struct solver *solver)
{
    return solver->nodes.failed || solver->edges.failed || solver->undo_log.failed ||
           solver->queue.failed || solver->visited.failed;
}

void solver_reset(struct solver *solver, int64_t limit_ms)
{
    solver->nodes.length = solver->edges.length = solver->undo_log.length = 0;
    solver->cost_ms = 0;
    solver->limit_ms = limit_ms;
    ARRAY_PUSH(solver->nodes, struct node, {.first_out = NONE, NONE});
}

void solver_free(struct solver *solver)
{
    struct buffer *buffers[] = {&solver->nodes, &solver->edges, &solver->undo_log, &solver->queue,
                                &solver->visited};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
}

static bool add_edge(struct solver *solver, struct edge edge)
{
    if (solver_has_failed(solver))
        return false;
    uint32_t index = ARRAY_COUNT(solver->edges, struct edge);
    edge.next_out = get_node(solver, edge.from)->first_out;
    edge.next_in = get_node(solver, edge.to)->first_in;
    ARRAY_PUSH(solver->edges, struct edge, edge);
    if (!solver->edges.failed)
        get_node(solver, edge.from)->first_out = get_node(solver, edge.to)->first_in = index;
    return !solver->edges.failed;
}

void solver_add_variable(struct solver *solver, uint32_t from, int64_t offset_ms, bool has_cost)
{
    if (solver_has_failed(solver))
        return;
    uint32_t index = ARRAY_COUNT(solver->nodes, struct node);
    ARRAY_PUSH(solver->nodes, struct node,
               {get_node(solver, from)->ms + offset_ms, .first_out = NONE, NONE});
    add_edge(solver, (struct edge){from, index, .offset_ms = offset_ms, .flow = has_cost});
}

static int64_t get_slack(const struct solver *solver, const struct edge *edge)
{
    return get_node(solver, edge->to)->ms - get_node(solver, edge->from)->ms - edge->offset_ms;
}

static void relax_node(struct solver *solver, uint32_t index, int64_t distance,
                       uint32_t parent_edge)
{
    struct node *node = get_node(solver, index);
    if (node->search_id != solver->search_id) {
        node->search_id = solver->search_id;
        node->is_queued = false;
        ARRAY_PUSH(solver->visited, uint32_t, index);
    } else if (distance >= node->distance) {
        return;
    }
    node->distance = distance;
    node->parent_edge = parent_edge;
    if (!node->is_queued)
        ARRAY_PUSH(solver->queue, uint32_t, index);
    node->is_queued = true;
}

/* Computes how far the target of `new_edge` can increase before each other variable must increase
 * with it, either to satisfy a constraint or to keep the cost minimal. */
static void find_shortest_paths(struct solver *solver, uint32_t new_edge, int64_t max_distance)
{
    solver->search_id++;
    solver->queue.length = solver->visited.length = 0;
    relax_node(solver, get_edge(solver, new_edge)->to, 0, NONE);
    for (uint32_t i = 0; i < ARRAY_COUNT(solver->queue, uint32_t); i++) {
        struct node *node = get_node(solver, ARRAY_ITEMS(solver->queue, uint32_t)[i]);
        node->is_queued = false;
        for (uint32_t edge_index = node->first_out; edge_index != NONE;
             edge_index = get_edge(solver, edge_index)->next_out) {
            int64_t distance = node->distance + get_slack(solver, get_edge(solver, edge_index));
            if (edge_index != new_edge && distance < max_distance)
                relax_node(solver, get_edge(solver, edge_index)->to, distance, edge_index);
        }
        for (uint32_t edge_index = node->first_in; edge_index != NONE;
             edge_index = get_edge(solver, edge_index)->next_in) {
            if (edge_index != new_edge && get_edge(solver, edge_index)->flow > 0)
                relax_node(solver, get_edge(solver, edge_index)->from, node->distance, edge_index);
        }
    }
}

static void raise_visited_nodes(struct solver *solver, int64_t ms)
{
    for (uint32_t i = 0; i < ARRAY_COUNT(solver->visited, uint32_t); i++) {
        uint32_t index = ARRAY_ITEMS(solver->visited, uint32_t)[i];
        struct node *node = get_node(solver, index);
        if (node->distance < ms) {
            ARRAY_PUSH(solver->undo_log, struct undo_entry, {false, index, node->ms});
            node->ms += ms - node->distance;
        }
    }
}

/* Pushes one unit of flow around the cycle of `new_edge` and the shortest path to its source.
 * Returns false if that path has no backward edge, in which case the constraints are
 * contradictory. */
static bool push_flow(struct solver *solver, uint32_t new_edge)
{
    bool has_backward_edge = false;
    for (uint32_t index = get_edge(solver, new_edge)->from;
         get_node(solver, index)->parent_edge != NONE;) {
        uint32_t parent_edge = get_node(solver, index)->parent_edge;
        struct edge *edge = get_edge(solver, parent_edge);
        bool is_forward = edge->to == index;
        ARRAY_PUSH(solver->undo_log, struct undo_entry, {true, parent_edge, edge->flow});
        edge->flow += is_forward ? 1 : -1;
        has_backward_edge |= !is_forward;
        index = is_forward ? edge->from : edge->to;
    }
    get_edge(solver, new_edge)->flow++;
    return has_backward_edge;
}

bool solver_add_constraint(struct solver *solver, uint32_t from, uint32_t to, int64_t offset_ms)
{
    uint32_t index = ARRAY_COUNT(solver->edges, struct edge);
    if (from == to)
        return offset_ms <= 0;
    if (!add_edge(solver, (struct edge){from, to, .offset_ms = offset_ms}))
        return false;
    const struct edge *edge = get_edge(solver, index);
    for (int64_t violation_ms; (violation_ms = -get_slack(solver, edge)) > 0;) {
        find_shortest_paths(solver, index, violation_ms);
        const struct node *start = get_node(solver, from);
        int64_t increase_ms =
            start->search_id == solver->search_id ? start->distance : violation_ms;
        solver->cost_ms += increase_ms * edge->flow;
        if (solver_has_failed(solver) || solver->cost_ms > solver->limit_ms)
            return false;
        raise_visited_nodes(solver, increase_ms);
        if (increase_ms < violation_ms &&
            (!push_flow(solver, index) || solver->cost_ms + edge->flow > solver->limit_ms))
            return false;
    }
    return !solver_has_failed(solver);
}

bool solver_increment_cost(struct solver *solver)
{
    return ++solver->cost_ms <= solver->limit_ms;
}

int64_t solver_get_time(const struct solver *solver, uint32_t time_variable)
{
    return get_node(solver, time_variable)->ms - get_node(solver, 0)->ms;
}

struct solver_checkpoint solver_save_checkpoint(const struct solver *solver)
{
    return (struct solver_checkpoint){solver->edges.length, solver->undo_log.length,
                                      solver->cost_ms};
}

void solver_restore_checkpoint(struct solver *solver, struct solver_checkpoint checkpoint)
{
    for (; solver->undo_log.length > checkpoint.undo_log;
         solver->undo_log.length -= sizeof(struct undo_entry)) {
        const struct undo_entry *entry =
            &ARRAY_ITEMS(solver->undo_log,
                         struct undo_entry)[ARRAY_COUNT(solver->undo_log, struct undo_entry) - 1];
        *(entry->is_flow ? &get_edge(solver, entry->index)->flow
                         : &get_node(solver, entry->index)->ms) = entry->value;
    }
    for (; solver->edges.length > checkpoint.edges; solver->edges.length -= sizeof(struct edge)) {
        const struct edge *edge = get_edge(solver, ARRAY_COUNT(solver->edges, struct edge) - 1);
        get_node(solver, edge->from)->first_out = edge->next_out;
        get_node(solver, edge->to)->first_in = edge->next_in;
    }
    solver->cost_ms = checkpoint.cost_ms;
}
