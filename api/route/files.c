/* Serves the web page, its assets and the OpenAPI document. */
#include "api/route/handlers.h"
#include "api/service/languages.h"
#include "api/support/assets.h"

static const char page_headers[] =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'\r\n"
    "Referrer-Policy: no-referrer\r\n";

static const char *get_content_type(struct text path)
{
    static const struct {
        const char *extension, *type;
    } types[] = {
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".json", "application/json"},
        {".svg", "image/svg+xml"},
    };
    const char *dot = memrchr(path.bytes, '.', path.length);
    for (size_t i = 0; dot && i < COUNT_OF(types); i++) {
        if (text_equals_string((struct text){dot, path.length - (size_t)(dot - path.bytes)},
                               types[i].extension))
            return types[i].type;
    }
    return "text/plain; charset=utf-8";
}

static void send_asset(struct exchange *exchange, struct text path)
{
    struct text content = asset_get_content(path);
    if (content.bytes)
        exchange_respond(exchange, &(struct response){200, get_content_type(path), page_headers,
                                                      .body = content});
    else
        exchange_reject_formatted(exchange, 404, "The page has no file \"%s\".",
                                  quote_input(path).text);
}

void get_page(struct exchange *exchange, const struct request *)
{
    send_asset(exchange, text_from_string("web/index.html"));
}

void get_page_file(struct exchange *exchange, const struct request *request)
{
    struct text path = request->path;
    text_skip_prefix(&path, "/");
    send_asset(exchange, path);
}

void get_openapi(struct exchange *exchange, const struct request *)
{
    /* openapi.json has an empty placeholder schema, which the languages' schemas replace. */
    static const char placeholder[] = "\"Job\": {}";
    struct buffer *out = &exchange->worker->out;
    struct text content = asset_get_content(text_from_string("openapi.json"));
    const char *match = memmem(content.bytes, content.length, placeholder, strlen(placeholder));
    const char *rest = match + strlen(placeholder);
    append_text(out, (struct text){content.bytes, (size_t)(match - content.bytes)});
    write_job_schemas(out);
    append_text(out, (struct text){rest, (size_t)(content.bytes + content.length - rest)});
    exchange_send_json(exchange, 200, NULL);
}
