/* Hashes, HMAC, PBKDF2 and random bytes on libcrypto, computed in chunks so that they can be
 * cancelled.
 *
 * Any thread may call these functions. All of their state is in the caller's structs, so
 * `should_continue` may also exit by longjmp. Each returns false on cancellation or if libcrypto
 * fails. */
#pragma once

#include <openssl/evp.h>
#include <stdint.h>

#include "api/support/text.h"

/* `should_continue` is called between chunks, each of which takes well under a millisecond. */
struct cancellation {
    bool (*should_continue)(void *data);
    void *data;
};

/* Zero-initialize it, and call digest_close even after a failure. */
struct digest {
    EVP_MD_CTX *inner;
    EVP_MD_CTX *outer; /* only an HMAC has this */
};

/* An upper bound on libcrypto's memory for one digest, with the largest algorithm. */
enum { DIGEST_BYTES = 1280 };

/* Returns NULL if no supported algorithm is called `name`. */
const EVP_MD *find_algorithm(const char *name);

/* Starts an HMAC, or a plain hash if `key.bytes` is NULL. */
bool digest_open(struct digest *digest, const EVP_MD *algorithm, struct text key,
                 struct cancellation cancellation);
bool digest_copy(struct digest *copy, const struct digest *digest);
bool digest_update(struct digest *digest, struct text bytes, struct cancellation cancellation);
bool digest_finish(struct digest *digest, uint8_t out[EVP_MAX_MD_SIZE], unsigned *size);
void digest_close(struct digest *digest);

enum { PBKDF2_DIGESTS = 3 };

struct pbkdf2 {
    const EVP_MD *algorithm;
    struct text password, salt;
    uint32_t rounds;
    struct digest digests[PBKDF2_DIGESTS]; /* scratch; the caller zeroes and closes them */
};

bool derive_key(struct pbkdf2 *pbkdf2, uint8_t *out, size_t size, struct cancellation cancellation);
bool generate_random_bytes(uint8_t *out, size_t size, struct cancellation cancellation);
