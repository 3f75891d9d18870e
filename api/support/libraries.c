#include "api/support/libraries.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static struct libcurl curl;
static struct libcrypto crypto;

static void *require_loaded(void *address)
{
    enum { LOAD_FAILURE_EXIT_CODE = 127 }; /* the same as the dynamic loader's */
    if (address)
        return address;
    (void)fprintf(stderr, "loopscope: %s\n", dlerror());
    _Exit(LOAD_FAILURE_EXIT_CODE);
}

#define RESOLVE_CURL_SYMBOL(name) \
    *(void **)&curl.name = require_loaded(dlsym(library, "curl_" #name));
#define RESOLVE_CRYPTO_SYMBOL(name) *(void **)&crypto.name = require_loaded(dlsym(library, #name));

static void load_curl(void)
{
    void *library = require_loaded(dlopen("libcurl.so.4", RTLD_NOW));
    CURL_FUNCTIONS(RESOLVE_CURL_SYMBOL)
}

static void load_crypto(void)
{
    void *library =
        require_loaded(dlopen("libcrypto.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION), RTLD_NOW));
    CRYPTO_FUNCTIONS(RESOLVE_CRYPTO_SYMBOL)
}

const struct libcurl *get_libcurl(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_curl);
    return &curl;
}

const struct libcrypto *get_libcrypto(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_crypto);
    return &crypto;
}
