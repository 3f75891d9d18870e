#include "api/io/simulated.h"

#include <errno.h>
#include <time.h>

#include "api/io/http.h"
#include "api/io/root.h"
#include "core/oracle.h"

static struct simulated_io *get_simulated_io(const struct execution *execution)
{
    return LS_OWNER(get_io_backend(execution), struct simulated_io, backend);
}

/* Pool work is measured by CPU time, which does not grow when the machine is busy. */
static uint64_t read_thread_cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * LS_NS_PER_S + (uint64_t)now.tv_nsec;
}

/* Passes the name and the duration of `work`, which may be NULL, to the simulated loop. */
static void describe_work(const ls_work *work, const char *name, uint64_t min_ns,
                          uint64_t measured_ns)
{
    ls_simulated_work *simulated = work ? ls_work_get_simulated(work) : NULL;
    if (!simulated)
        return;
    simulated->name = name;
    simulated->min_duration_ns = min_ns;
    simulated->measured_ns = measured_ns;
}

static struct text get_text_or_empty(const struct content *content)
{
    return content ? content_get_text(content) : text_from_string("");
}

static int64_t read_file(struct execution *execution, const struct file_read_request *request)
{
    struct memo *memo = &get_simulated_io(execution)->memo;
    struct memo_key key = {
        {text_from_string(request->content ? "file" : "size"), text_from_string(request->path)}};
    struct {
        int64_t result;
        uint64_t cpu_ns;
    } record;
    struct text recorded = memo_find(memo, &key, &record);
    if (!recorded.bytes) {
        uint64_t start_ns = read_thread_cpu_ns();
        record.result =
            root_read_file(execution->policy, request->path, request->sink, request->data);
        record.cpu_ns = read_thread_cpu_ns() - start_ns;
        if (record.result != -ECANCELED)
            memo_add(memo, &key, AS_BYTES(record), get_text_or_empty(request->content));
    } else if (!content_append(request->content, recorded.bytes, recorded.length)) {
        record.result = -ECANCELED;
    }
    describe_work(request->work, "read", 0, record.cpu_ns);
    return record.result;
}

/* The metadata of a recorded response, which excludes its content. */
struct response_record {
    struct io_result result;
    char message[IO_MESSAGE_SIZE];
    size_t head_length;
    int os_error;
    uint64_t duration_ns;
};

/* Fills `request` and `stream` with the whole response. Returns false on allocation failure. */
static bool load_response(struct http_request *request, const char *url, struct http_stream *stream)
{
    struct execution *execution = task_get_execution(request->task);
    struct memo *memo = &get_simulated_io(execution)->memo;
    struct http_stream unused = {};
    struct http_stream *target = stream ? stream : &unused;
    struct memo_key key = {
        {text_from_string(stream ? "response" : "status"), text_from_string(url), target->headers}};
    struct response_record record;
    struct text recorded = memo_find(memo, &key, &record);
    if (recorded.bytes) {
        request->result = record.result;
        request->result.message = memcpy(request->message, record.message, IO_MESSAGE_SIZE);
        request->measured_ns = record.duration_ns;
        target->head_length = record.head_length;
        target->os_error = record.os_error;
        return content_append(target->content, recorded.bytes, recorded.length);
    }
    uint64_t start_ns = uv_hrtime();
    if (!http_perform_transfer(request, url, stream))
        return false;
    request->measured_ns = uv_hrtime() - start_ns;
    record = (struct response_record){request->result, .head_length = target->head_length,
                                      target->os_error, request->measured_ns};
    memcpy(record.message, request->message, IO_MESSAGE_SIZE);
    if (ls_scope_may_go_on(execution->scope))
        memo_add(memo, &key, AS_BYTES(record), get_text_or_empty(target->content));
    return true;
}

static void describe_request(ls_work *work)
{
    describe_work(work, "request", 0, LS_OWNER(work, struct http_request, work)->measured_ns);
    ls_work_get_simulated(work)->is_remote = true;
}

static bool start_request(struct http_request *request, const char *url, struct http_stream *stream)
{
    return load_response(request, url, stream) &&
           !ls_queue_work(request->task, &request->work, describe_request);
}

static bool compute_memoized(struct execution *execution, const struct computation *computation)
{
    struct simulated_io *io = get_simulated_io(execution);
    struct memo_key key;
    memcpy(key.parts, computation->key, sizeof key.parts);
    uint64_t cpu_ns;
    struct text recorded = memo_find(&io->memo, &key, &cpu_ns);
    if (recorded.bytes) {
        write_text((char *)computation->out, recorded);
    } else {
        uint64_t start_ns = read_thread_cpu_ns();
        if (!computation->run(computation))
            return false;
        cpu_ns = read_thread_cpu_ns() - start_ns;
        memo_add(&io->memo, &key, AS_BYTES(cpu_ns),
                 (struct text){(char *)computation->out, computation->size});
    }
    describe_work(computation->work, computation->name, computation->min_ns, cpu_ns);
    if (!computation->work)
        io->block(execution, &(struct blocking_call){computation->name, computation->label,
                                                     computation->min_ns, cpu_ns});
    return true;
}

/* A replay must produce the same bytes, so they are derived from the seed. */
static bool fill_random(struct execution *execution, const struct computation *computation)
{
    for (size_t i = 0; i < computation->size; i++) {
        if (i % UINT16_MAX == 0 && !computation->should_continue(computation->data))
            return false;
        computation->out[i] = (uint8_t)(execution_draw_random(execution) * (UINT8_MAX + 1));
    }
    describe_work(computation->work, computation->name, 0, 0);
    return true;
}

static void spend_cpu(struct execution *execution, uint64_t ns)
{
    ls_simulate_time(execution->loop, ns);
}

bool simulated_io_open(struct simulated_io *io, ls_loop *loop, ls_account *account)
{
    io->backend.read_file = read_file;
    io->backend.start_request = start_request;
    io->backend.compute = compute_memoized;
    io->backend.fill_random = fill_random;
    io->backend.spend_cpu = spend_cpu;
    return memo_open(&io->memo, loop, account);
}

void simulated_io_close(struct simulated_io *io)
{
    memo_close(&io->memo);
}
