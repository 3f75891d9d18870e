#include "api/script/bindings/digest.h"

#include <arpa/inet.h>

#include "api/support/libraries.h"

enum {
    CHUNK_BYTES = 64 * 1024,
    CHUNK_ROUNDS = 128,
    MAX_BLOCK_BYTES = 168,
    INNER_PAD = 0x36,
    OUTER_PAD = 0x5c,
};

/* Indices into `pbkdf2.digests`: the state after the password, the state after the salt too, and a
 * copy of either for the current round. */
enum { KEYED, SALTED, ROUND };

static size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

const EVP_MD *find_algorithm(const char *name)
{
    const EVP_MD *algorithm = get_libcrypto()->EVP_get_digestbyname(name);
    bool is_supported = algorithm && get_libcrypto()->EVP_MD_get_size(algorithm) > 0 &&
                        get_libcrypto()->EVP_MD_get_block_size(algorithm) <= MAX_BLOCK_BYTES;
    return is_supported ? algorithm : NULL;
}

static bool init_state(EVP_MD_CTX **state, const EVP_MD *algorithm)
{
    if (!*state)
        *state = get_libcrypto()->EVP_MD_CTX_new();
    return *state && get_libcrypto()->EVP_DigestInit_ex(*state, algorithm, NULL);
}

static bool init_padded_state(EVP_MD_CTX **state, const EVP_MD *algorithm, const uint8_t *key,
                              uint8_t pad)
{
    uint8_t block[MAX_BLOCK_BYTES];
    for (size_t i = 0; i < sizeof block; i++)
        block[i] = key[i] ^ pad;
    return init_state(state, algorithm) &&
           get_libcrypto()->EVP_DigestUpdate(
               *state, block, (size_t)get_libcrypto()->EVP_MD_get_block_size(algorithm));
}

/* Implements HMAC as in RFC 2104. libcrypto's HMAC would hash a long key in one uninterruptible
 * call. */
bool digest_open(struct digest *digest, const EVP_MD *algorithm, struct text key,
                 struct cancellation cancellation)
{
    if (!key.bytes)
        return init_state(&digest->inner, algorithm);
    uint8_t block[MAX_BLOCK_BYTES] = {};
    if (key.length <= (size_t)get_libcrypto()->EVP_MD_get_block_size(algorithm))
        memcpy(block, key.bytes, key.length);
    else if (!init_state(&digest->inner, algorithm) || !digest_update(digest, key, cancellation) ||
             !get_libcrypto()->EVP_DigestFinal_ex(digest->inner, block, NULL))
        return false;
    return !(get_libcrypto()->EVP_MD_get_flags(algorithm) & EVP_MD_FLAG_XOF) &&
           init_padded_state(&digest->inner, algorithm, block, INNER_PAD) &&
           init_padded_state(&digest->outer, algorithm, block, OUTER_PAD);
}

static bool copy_state(EVP_MD_CTX **copy, const EVP_MD_CTX *state)
{
    if (!*copy)
        *copy = get_libcrypto()->EVP_MD_CTX_new();
    return *copy && get_libcrypto()->EVP_MD_CTX_copy_ex(*copy, state);
}

bool digest_copy(struct digest *copy, const struct digest *digest)
{
    return copy_state(&copy->inner, digest->inner) &&
           (!digest->outer || copy_state(&copy->outer, digest->outer));
}

bool digest_update(struct digest *digest, struct text bytes, struct cancellation cancellation)
{
    for (size_t offset = 0; offset < bytes.length; offset += CHUNK_BYTES) {
        size_t length = min_size(CHUNK_BYTES, bytes.length - offset);
        if ((offset && !cancellation.should_continue(cancellation.data)) ||
            !get_libcrypto()->EVP_DigestUpdate(digest->inner, bytes.bytes + offset, length))
            return false;
    }
    return true;
}

bool digest_finish(struct digest *digest, uint8_t out[EVP_MAX_MD_SIZE], unsigned *size)
{
    return get_libcrypto()->EVP_DigestFinal_ex(digest->inner, out, size) &&
           (!digest->outer || (get_libcrypto()->EVP_DigestUpdate(digest->outer, out, *size) &&
                               get_libcrypto()->EVP_DigestFinal_ex(digest->outer, out, size)));
}

void digest_close(struct digest *digest)
{
    get_libcrypto()->EVP_MD_CTX_free(digest->inner);
    get_libcrypto()->EVP_MD_CTX_free(digest->outer);
    *digest = (struct digest){};
}

/* Computes block `number` of the key into `sum`, as in RFC 8018. Each round hashes the previous
 * round's output. */
static bool derive_block(struct pbkdf2 *pbkdf2, uint32_t number, uint8_t sum[EVP_MAX_MD_SIZE],
                         struct cancellation cancellation)
{
    struct digest *digests = pbkdf2->digests;
    uint8_t previous[EVP_MAX_MD_SIZE];
    uint32_t big_endian = htonl(number);
    unsigned size = sizeof big_endian;
    memcpy(previous, &big_endian, size);
    for (uint32_t round = 0; round < pbkdf2->rounds; round++) {
        if ((round % CHUNK_ROUNDS == 0 && !cancellation.should_continue(cancellation.data)) ||
            !digest_copy(&digests[ROUND], &digests[round ? KEYED : SALTED]) ||
            !get_libcrypto()->EVP_DigestUpdate(digests[ROUND].inner, previous, size) ||
            !digest_finish(&digests[ROUND], previous, &size))
            return false;
        for (unsigned i = 0; i < size; i++)
            sum[i] ^= previous[i];
    }
    return true;
}

bool derive_key(struct pbkdf2 *pbkdf2, uint8_t *out, size_t size, struct cancellation cancellation)
{
    struct digest *digests = pbkdf2->digests;
    size_t block_size = (size_t)get_libcrypto()->EVP_MD_get_size(pbkdf2->algorithm);
    if (!digest_open(&digests[KEYED], pbkdf2->algorithm, pbkdf2->password, cancellation) ||
        !digest_copy(&digests[SALTED], &digests[KEYED]) ||
        !digest_update(&digests[SALTED], pbkdf2->salt, cancellation))
        return false;
    for (size_t offset = 0; offset < size; offset += block_size) {
        uint8_t block[EVP_MAX_MD_SIZE] = {};
        if (!derive_block(pbkdf2, (uint32_t)(offset / block_size + 1), block, cancellation))
            return false;
        memcpy(out + offset, block, min_size(block_size, size - offset));
    }
    return true;
}

bool generate_random_bytes(uint8_t *out, size_t size, struct cancellation cancellation)
{
    for (size_t offset = 0; offset < size; offset += CHUNK_BYTES) {
        if ((offset && !cancellation.should_continue(cancellation.data)) ||
            get_libcrypto()->RAND_bytes(out + offset, (int)min_size(CHUNK_BYTES, size - offset)) !=
                1)
            return false;
    }
    return true;
}
