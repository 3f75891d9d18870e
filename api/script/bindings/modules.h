/* Compiles and loads built-in modules and user modules. */
#pragma once

#include "api/script/bindings/host.h"

/* Compiles `text` as CommonJS or as an ES module, without evaluating it. */
JSValue compile_source(JSContext *context, struct text text, const char *filename, bool is_module);

/* prepare_main takes the main script's code from compile_source, and does the initialization that
 * is the same for every execution. start_main runs its result. Both propagate JS_EXCEPTION. */
JSValue prepare_main(JSContext *context, JSValue code, const char *path);
JSValue start_main(JSContext *context, JSValue main);

/* Returns the exports of the built-in module `name`, which is loaded on first use. */
JSValue require_built_in(JSContext *context, const char *name);

/* Installs the module loader. Call it once for each heap that is set up. */
void modules_set_up(JSContext *context);

/* Deserializes code that JS_WriteObject has serialized from a result of compile_source. */
JSValue read_bytecode(JSContext *context, struct text bytecode);
