#include "api/script/bindings/crypto.h"

#include "api/io/backend.h"
#include "api/script/bindings/digest.h"
#include "api/script/bindings/operation.h"
#include "api/support/libraries.h"

/* Closes `digests` however the script ends. Until then, the execution is charged for libcrypto's
 * memory for them. */
struct digest_owner {
    struct resource resource;
    struct execution *execution;
    struct digest *digests;
    size_t count;
};

struct script_digest {
    struct digest_owner owner;
    struct digest digest;
};

/* A key derivation or a request for random bytes, on the pool or on the loop. */
struct crypto_operation {
    struct operation operation;
    struct pool_request request;
    struct digest_owner owner;
    struct pbkdf2 pbkdf2; /* its `algorithm` is NULL for random bytes */
    uint8_t *out;
    size_t size;
    struct computation computation;
    bool succeeded;
    char inputs[]; /* copies, since the script may change or detach its own */
};

static JSClassID digest_class; /* equal in all engines: see register_class */

static void close_digests(struct resource *resource)
{
    struct digest_owner *owner = LS_OWNER(resource, struct digest_owner, resource);
    for (size_t i = 0; i < owner->count; i++)
        digest_close(&owner->digests[i]);
    ls_account_uncharge(owner->execution->loop, owner->execution->account,
                        owner->count * DIGEST_BYTES);
}

static void register_digests(struct digest_owner *owner, struct digest *digests, size_t count)
{
    struct execution *execution = get_current_script()->execution;
    if (!ls_account_charge(execution->loop, execution->account, count * DIGEST_BYTES))
        engine_stop(ENGINE_OUT_OF_MEMORY);
    *owner = (struct digest_owner){.execution = execution, .digests = digests, .count = count};
    resource_register(&owner->resource, close_digests);
}

static bool poll_script(void *)
{
    engine_poll_interrupt();
    return true;
}

static const struct cancellation loop_cancellation = {poll_script, NULL};

/* Clears libcrypto's error queue, since a later TLS call would report a stale error as its own. */
static JSValue throw_crypto_error(JSContext *context)
{
    get_libcrypto()->ERR_clear_error();
    return JS_ThrowPlainError(context, "libcrypto failed");
}

static const EVP_MD *find_named_algorithm(JSContext *context, JSValueConst string)
{
    struct text name = copy_utf8(context, string);
    const EVP_MD *algorithm = find_algorithm(name.bytes);
    free_text(context, name);
    return algorithm;
}

static JSValue new_digest(JSContext *context, struct digest **digest)
{
    JSValue object = JS_NewObjectClass(context, digest_class);
    struct script_digest *wrapper = js_mallocz(context, sizeof *wrapper);
    register_digests(&wrapper->owner, &wrapper->digest, 1);
    JS_SetOpaque(object, wrapper);
    *digest = &wrapper->digest;
    return object;
}

/* Returns NULL if `value` is not a digest, or is a finished one. */
static struct digest *unwrap_digest(JSValueConst value)
{
    struct script_digest *wrapper = JS_GetOpaque(value, digest_class);
    return wrapper && wrapper->digest.inner ? &wrapper->digest : NULL;
}

static JSValue open_digest(JSContext *context, JSValueConst *arguments)
{
    const EVP_MD *algorithm = find_named_algorithm(context, arguments[0]);
    struct digest *digest;
    JSValue object = new_digest(context, &digest);
    struct text key =
        JS_IsUndefined(arguments[1]) ? (struct text){} : get_array_bytes(context, arguments[1]);
    if (algorithm && digest_open(digest, algorithm, key, loop_cancellation))
        return object;
    get_libcrypto()->ERR_clear_error();
    JS_FreeValue(context, object);
    return JS_UNDEFINED;
}

static JSValue copy_digest(JSContext *context, JSValueConst *arguments)
{
    const struct digest *digest = unwrap_digest(arguments[0]);
    struct digest *copy;
    JSValue object = new_digest(context, &copy);
    if (digest && digest_copy(copy, digest))
        return object;
    JS_FreeValue(context, object);
    return throw_crypto_error(context);
}

static JSValue update_digest(JSContext *context, JSValueConst *arguments)
{
    struct digest *digest = unwrap_digest(arguments[0]);
    return digest &&
                   digest_update(digest, get_array_bytes(context, arguments[1]), loop_cancellation)
               ? JS_UNDEFINED
               : throw_crypto_error(context);
}

static JSValue finish_digest(JSContext *context, JSValueConst *arguments)
{
    struct digest *digest = unwrap_digest(arguments[0]);
    uint8_t out[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    if (!digest || !digest_finish(digest, out, &size))
        return throw_crypto_error(context);
    digest_close(digest);
    return JS_NewUint8ArrayCopy(context, out, size);
}

/* Estimates the duration on the fastest machines, for the virtual clock. */
static uint64_t estimate_min_duration_ns(const struct crypto_operation *crypto)
{
    enum { ROUND_NS = 100 };
    const EVP_MD *algorithm = crypto->pbkdf2.algorithm;
    size_t block_size = algorithm ? (size_t)get_libcrypto()->EVP_MD_get_size(algorithm) : 1;
    return (crypto->size + block_size - 1) / block_size * crypto->pbkdf2.rounds * ROUND_NS;
}

static bool run_computation(const struct computation *computation)
{
    struct crypto_operation *crypto = LS_OWNER(computation, struct crypto_operation, computation);
    struct cancellation cancellation = {computation->should_continue, computation->data};
    return crypto->pbkdf2.algorithm
               ? derive_key(&crypto->pbkdf2, crypto->out, crypto->size, cancellation)
               : generate_random_bytes(crypto->out, crypto->size, cancellation);
}

/* `work` is NULL on the loop's thread, and `label` is used only there. */
static void compute_bytes(struct crypto_operation *crypto, struct cancellation cancellation,
                          ls_work *work, uint32_t label)
{
    const struct pbkdf2 *pbkdf2 = &crypto->pbkdf2;
    uint64_t numbers[] = {(uintptr_t)pbkdf2->algorithm, pbkdf2->rounds, crypto->size};
    crypto->computation = (struct computation){
        .name = pbkdf2->algorithm ? "hash" : "draw of random bytes",
        .key = {text_from_string("key"), pbkdf2->password, pbkdf2->salt, AS_BYTES(numbers)},
        .min_ns = estimate_min_duration_ns(crypto),
        .out = crypto->out,
        .size = crypto->size,
        .run = run_computation,
        .should_continue = cancellation.should_continue,
        .data = cancellation.data,
        .work = work,
        .label = label};
    struct execution *execution = crypto->owner.execution;
    const struct io_backend *io = get_io_backend(execution);
    crypto->succeeded =
        (pbkdf2->algorithm ? io->compute : io->fill_random)(execution, &crypto->computation);
}

static bool poll_work(void *work)
{
    return !ls_work_is_cancelled(work);
}

static void compute_on_pool(ls_work *work)
{
    compute_bytes(LS_OWNER(work, struct crypto_operation, request.work),
                  (struct cancellation){poll_work, work}, work, MAIN_LABEL);
}

static JSValue take_bytes(JSContext *context, void *data)
{
    struct crypto_operation *crypto = data;
    resource_release(&crypto->owner.resource);
    JSValue bytes = crypto->succeeded ? JS_NewUint8ArrayCopy(context, crypto->out, crypto->size)
                                      : throw_crypto_error(context);
    js_free(context, crypto->out);
    return bytes;
}

static void on_computed(ls_task *task)
{
    struct crypto_operation *crypto = task_get_operation(task);
    operation_deliver(&crypto->operation, pool_take_result(&crypto->request), take_bytes);
}

static JSValue start_operation(JSContext *context, struct crypto_operation *crypto,
                               JSValueConst task, JSValueConst size)
{
    struct operation *operation = &crypto->operation;
    if (unwrap_task(task) && !operation_begin(context, operation, task, on_computed))
        return JS_UNDEFINED;
    uint32_t count = 0;
    JS_ToUint32(context, &count, size);
    crypto->size = count;
    crypto->out = js_malloc(context, crypto->size + 1);
    register_digests(&crypto->owner, crypto->pbkdf2.digests,
                     crypto->pbkdf2.algorithm ? PBKDF2_DIGESTS : 0);
    if (operation->task) {
        if (!pool_queue_call(&crypto->request, &operation->task->task, compute_on_pool))
            engine_stop(ENGINE_OUT_OF_MEMORY);
        return JS_UNDEFINED;
    }
    compute_bytes(crypto, loop_cancellation, NULL, get_caller_label(context));
    JSValue bytes = take_bytes(context, crypto);
    operation_end(context, operation);
    return bytes;
}

static JSValue start_pbkdf2(JSContext *context, JSValueConst *arguments)
{
    const EVP_MD *algorithm = find_named_algorithm(context, arguments[1]);
    if (!algorithm)
        return throw_crypto_error(context);
    struct text password = get_array_bytes(context, arguments[2]);
    struct text salt = get_array_bytes(context, arguments[3]);
    struct crypto_operation *crypto =
        operation_new(context, sizeof *crypto + password.length + salt.length);
    char *salt_copy = write_text(crypto->inputs, password);
    write_text(salt_copy, salt);
    crypto->pbkdf2 = (struct pbkdf2){.algorithm = algorithm,
                                     .password = {crypto->inputs, password.length},
                                     .salt = {salt_copy, salt.length}};
    JS_ToUint32(context, &crypto->pbkdf2.rounds, arguments[4]);
    return start_operation(context, crypto, arguments[0], arguments[5]);
}

static JSValue start_random_bytes(JSContext *context, JSValueConst *arguments)
{
    return start_operation(context, operation_new(context, sizeof(struct crypto_operation)),
                           arguments[0], arguments[1]);
}

const struct host_function crypto_functions[] = {
    {"digest", "s*", open_digest},
    {"copyDigest", "o", copy_digest},
    {"updateDigest", "ou", update_digest},
    {"finishDigest", "o", finish_digest},
    {"pbkdf2", "*suunn", start_pbkdf2},
    {"randomBytes", "*n", start_random_bytes},
    {},
};

static void free_digest(JSRuntime *runtime, JSValueConst value)
{
    struct script_digest *digest = JS_GetOpaque(value, digest_class);
    resource_release(&digest->owner.resource);
    js_free_rt(runtime, digest);
}

void crypto_set_up(JSContext *context)
{
    register_class(context, &digest_class, &(JSClassDef){"Digest", .finalizer = free_digest});
}
