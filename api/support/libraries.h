/* Loads libcurl and libcrypto on first use. They depend on thirty other libraries, and loading
 * those at startup took more than half of the time of `loopscope run`.
 *
 * Any thread may call these functions. If a library cannot be loaded, the process prints the error
 * and exits, as the dynamic loader would. A server therefore calls both before it accepts
 * requests. */
#pragma once

#include <curl/curl.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

/* clang-format off */
#define CURL_FUNCTIONS(X) \
    X(easy_cleanup) X(easy_getinfo) X(easy_init) X(easy_setopt) X(easy_strerror) X(free) \
    X(global_cleanup) X(global_init) X(multi_add_handle) X(multi_assign) X(multi_cleanup) \
    X(multi_info_read) X(multi_init) X(multi_perform) X(multi_poll) X(multi_remove_handle) \
    X(multi_setopt) X(multi_socket_action) X(slist_append) X(slist_free_all) X(url) \
    X(url_cleanup) X(url_get) X(url_set) X(url_strerror)

#define CRYPTO_FUNCTIONS(X) \
    X(ERR_clear_error) X(EVP_DigestFinal_ex) X(EVP_DigestInit_ex) X(EVP_DigestUpdate) \
    X(EVP_MD_CTX_copy_ex) X(EVP_MD_CTX_free) X(EVP_MD_CTX_new) X(EVP_MD_get_block_size) \
    X(EVP_MD_get_flags) X(EVP_MD_get_size) X(EVP_get_digestbyname) X(RAND_bytes)
/* clang-format on */

#define CURL_MEMBER(name) typeof(curl_##name) *(name);
#define CRYPTO_MEMBER(name) typeof(name) *(name);

struct libcurl {
    CURL_FUNCTIONS(CURL_MEMBER)
};

struct libcrypto {
    CRYPTO_FUNCTIONS(CRYPTO_MEMBER)
};

const struct libcurl *get_libcurl(void);
const struct libcrypto *get_libcrypto(void);
