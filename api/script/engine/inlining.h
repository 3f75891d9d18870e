/* Inlines the engine's allocator into its callers, where most sizes are constants. Include it
 * before the engine's source. Higher inlining limits for the whole engine would double its compile
 * time. */
#pragma once

#include <quickjs.h>

#define ALWAYS_INLINE [[gnu::always_inline]] inline

// NOLINTBEGIN(readability-redundant-declaration): each declaration adds an attribute
ALWAYS_INLINE static void *js_arena_malloc(JSRuntime *rt, size_t size);
ALWAYS_INLINE static void *js_arena_calloc(JSRuntime *rt, size_t count, size_t size);
ALWAYS_INLINE static size_t js_arena_usable_size(JSRuntime *rt, const void *ptr);
ALWAYS_INLINE static void js_arena_free(JSRuntime *rt, void *ptr);
ALWAYS_INLINE void *js_malloc_rt(JSRuntime *rt, size_t size);
ALWAYS_INLINE void *js_calloc_rt(JSRuntime *rt, size_t count, size_t size);
ALWAYS_INLINE void *js_mallocz_rt(JSRuntime *rt, size_t size);
ALWAYS_INLINE void *js_malloc(JSContext *ctx, size_t size);
ALWAYS_INLINE void *js_mallocz(JSContext *ctx, size_t size);
ALWAYS_INLINE void js_free_rt(JSRuntime *rt, void *ptr);
// NOLINTEND(readability-redundant-declaration)
