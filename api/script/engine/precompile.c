/* A build tool: `precompile MODULE OUTPUT` compiles a built-in module to bytecode. */
#include <stdio.h>
#include <stdlib.h>

#include "api/script/engine/internals.h"

/* Stripping removes the file name, whose absence distinguishes built-in functions from user
 * code. */
enum { FLAGS = JS_WRITE_OBJ_BYTECODE | JS_WRITE_OBJ_STRIP_SOURCE | JS_WRITE_OBJ_STRIP_DEBUG };

static bool print_exception(JSContext *context, const char *path)
{
    JSValue error = JS_GetException(context);
    JSValue stack = JS_GetPropertyStr(context, error, "stack");
    (void)fprintf(stderr, "%s: %s\n", path, JS_ToCString(context, stack));
    return false;
}

static bool precompile_module(JSContext *context, struct text source, const char *path,
                              FILE *output)
{
    JSValue code = compile_function(context, "exports, require, module, host", source, path);
    size_t size = 0;
    uint8_t *bytes = JS_IsException(code) ? NULL : JS_WriteObject(context, &size, code, FLAGS);
    if (!bytes)
        return print_exception(context, path);
    return fwrite(bytes, 1, size, output) == size && fclose(output) == 0;
}

int main(int count, char **arguments)
{
    FILE *input = count == 3 ? fopen(arguments[1], "re") : NULL;
    FILE *output = input ? fopen(arguments[2], "we") : NULL;
    char *source = NULL;
    size_t capacity = 0;
    ssize_t length = output ? getdelim(&source, &capacity, '\0', input) : -1;
    if (length < 0) {
        perror("precompile MODULE OUTPUT");
        _Exit(EXIT_FAILURE);
    }
    JSContext *context = JS_NewContext(JS_NewRuntime());
    bool succeeded =
        precompile_module(context, (struct text){source, (size_t)length}, arguments[1], output);
    _Exit(succeeded ? EXIT_SUCCESS : EXIT_FAILURE); /* skips cleanup */
}
