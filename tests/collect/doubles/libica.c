/* A stand-in for libica's CPACF calls, which qemu mostly lacks. It is built against the real
 * ica_api.h, of libica 3 or 4, and computes with OpenSSL.
 *
 * DOUBLE_SETUP_NS, DOUBLE_NS_PER_BYTE   a known cost for ica_aes_cbc. With it, messages over 32
 *                                       bytes are not enciphered: emulated, that takes too long.
 * DOUBLE_SHA256_FAULT   what ica_sha256 does instead: hang, wrong, software, or free (it
 *                       returns at once from any message but the 32-byte one of the known answer)
 * DOUBLE_VERIFY_FAULT   if set, every signature is accepted
 * DOUBLE_FIPS           if 1, FIPS mode is reported
 * DOUBLE_MINOR          the minor version to report
 * DOUBLE_MEET           "N FILE": ica_sha384 returns only when N processes are inside it at once
 */
#define _GNU_SOURCE
#define OPENSSL_SUPPRESS_DEPRECATED
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <openssl/ec.h>
#include <openssl/evp.h>

#include ICA_API_H /* the path of the header, from the command line */

#ifdef ICA_PROPERTY_RSA_NO_SMALL_EXP
#define MAJOR 4
#define INPUT const unsigned char
#else
#define MAJOR 3
#define INPUT unsigned char
#endif

enum { KNOWN_LENGTH = 32 };

static int fallback = 1, offload = 1, statistics = 1;
static long long setup_ns;
static double ns_per_byte;
static const char *fault;

static const char *setting(const char *name) { return getenv(name) ?: ""; }

static long long now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* Under qemu, reading the clock is a system call. This is the least that one takes. */
static long long clock_cost_ns(void)
{
    long long least = 1000000, before = now_ns();
    for (int i = 0; i < 1000; i++) {
        long long after = now_ns();
        least = after - before < least ? after - before : least;
        before = after;
    }
    return least;
}

__attribute__((constructor)) static void start(void)
{
    setup_ns = atoll(setting("DOUBLE_SETUP_NS"));
    if (setup_ns) /* a wait overruns by one reading at its two ends, and by half of one on average */
        setup_ns -= 1.5 * clock_cost_ns();
    ns_per_byte = atof(setting("DOUBLE_NS_PER_BYTE"));
    fault = setting("DOUBLE_SHA256_FAULT");
}

void ica_set_fallback_mode(int on) { fallback = on; }
void ica_set_offload_mode(int on) { offload = on; }
void ica_set_stats_mode(int on) { statistics = on; }

/* Refuses a caller that left on anything which would spoil a measurement. */
unsigned int ica_open_adapter(ica_adapter_handle_t *handle)
{
    *handle = DRIVER_NOT_LOADED;
    return fallback || offload || statistics || getenv("ICAPATH") || getenv("MSA") ? EINVAL : 0;
}

int ica_fips_status(void) { return atoi(setting("DOUBLE_FIPS")); }

unsigned int ica_get_version(libica_version_info *version)
{
    *version = (libica_version_info){MAJOR, atoi(setting("DOUBLE_MINOR")), 99};
    return 0;
}

unsigned int ica_get_functionlist(libica_func_list_element *list, unsigned int *count)
{
    const unsigned mechanisms[] = {SHA256, SHA384, SHA512, SHA3_256, SHA3_384, SHA3_512, DES3_CBC,
        AES_CBC, AES_GCM, AES_XTS, EC_DH, EC_DSA_SIGN, EC_DSA_VERIFY, ED25519_SIGN, ED25519_VERIFY,
        X25519_DERIVE};
    *count = sizeof mechanisms / sizeof *mechanisms;
    for (unsigned i = 0; list && i < *count; i++) {
        int in_software = mechanisms[i] == SHA256 && !strcmp(fault, "software");
        list[i] = (libica_func_list_element){mechanisms[i], in_software ? ICA_FLAG_SW : ICA_FLAG_SHW, 0};
    }
    return 0;
}

static unsigned digest(const EVP_MD *kind, unsigned part, const void *input, size_t length, void *output)
{
    return part == SHA_MSG_PART_ONLY && EVP_Digest(input, length, output, NULL, kind, NULL) ? 0 : EINVAL;
}

unsigned int ica_sha256(unsigned part, unsigned length, INPUT *input, sha256_context_t *context,
                        unsigned char *output)
{
    if (*fault == 'f' && length != KNOWN_LENGTH)
        return 0;
    while (!strcmp(fault, "hang")) {
        close(creat("hanging", 0600)); /* tells the test that the wait may end */
        pause();
    }
    return digest(EVP_sha256(), part, input, length - !strcmp(fault, "wrong"), output);
}

static void meet_others(void)
{
    static int met;
    char *path;
    long expected = strtol(setting("DOUBLE_MEET"), &path, 10);
    if (!expected || met++)
        return;
    int file = open(path + 1, O_WRONLY | O_APPEND | O_CREAT, 0600);
    if (write(file, "", 1) == 1)
        while (lseek(file, 0, SEEK_END) < expected)
            usleep(1000);
    close(file);
}

unsigned int ica_sha384(unsigned part, uint64_t length, INPUT *input, sha512_context_t *context,
                        unsigned char *output)
{
    if (length != KNOWN_LENGTH)
        meet_others();
    return digest(EVP_sha384(), part, input, length, output);
}

#define HASH(name, length_type, context_type) \
    unsigned int ica_##name(unsigned part, length_type length, INPUT *input, context_type *context, \
                            unsigned char *output) \
    { \
        memset(context, 0, sizeof *context); \
        return digest(EVP_##name(), part, input, length, output); \
    }
HASH(sha512, uint64_t, sha512_context_t)
HASH(sha3_256, unsigned, sha3_256_context_t)
HASH(sha3_384, uint64_t, sha3_384_context_t)
HASH(sha3_512, uint64_t, sha3_512_context_t)

static unsigned cipher(const EVP_CIPHER *kind, const void *input, unsigned char *output, int length,
                       const void *key, const void *iv, unsigned direction, unsigned char *tag)
{
    EVP_CIPHER_CTX *c = EVP_CIPHER_CTX_new();
    int written;
    int ok = direction == ICA_ENCRYPT && EVP_EncryptInit(c, kind, key, iv) &&
             EVP_CIPHER_CTX_set_padding(c, 0) && EVP_EncryptUpdate(c, output, &written, input, length) &&
             EVP_EncryptFinal(c, output + written, &written) &&
             (!tag || EVP_CIPHER_CTX_ctrl(c, EVP_CTRL_GCM_GET_TAG, 16, tag));
    EVP_CIPHER_CTX_free(c);
    return ok ? 0 : EINVAL;
}

#define AES(mode) (key_length == AES_KEY_LEN128 ? EVP_aes_128_##mode() : EVP_aes_256_##mode())

unsigned int ica_aes_cbc(const unsigned char *input, unsigned char *output, unsigned long length,
                         unsigned char *key, unsigned key_length, unsigned char *iv, unsigned direction)
{
    if (setup_ns && length > KNOWN_LENGTH) {
        for (long long end = now_ns() + setup_ns + ns_per_byte * length; now_ns() < end;)
            ;
        return 0;
    }
    unsigned code = cipher(AES(cbc), input, output, length, key, iv, direction, NULL);
    memcpy(iv, output + length - 16, 16); /* as libica does */
    return code;
}

unsigned int ica_3des_cbc(const unsigned char *input, unsigned char *output, unsigned long length,
                          unsigned char *key, unsigned char *iv, unsigned direction)
{
    unsigned code = cipher(EVP_des_ede3_cbc(), input, output, length, key, iv, direction, NULL);
    memcpy(iv, output + length - 8, 8);
    return code;
}

unsigned int ica_aes_xts(const unsigned char *input, unsigned char *output, unsigned long length,
                         unsigned char *key1, unsigned char *key2, unsigned key_length,
                         unsigned char *tweak, unsigned direction)
{
    unsigned char both[2 * AES_KEY_LEN256];
    memcpy(mempcpy(both, key1, key_length), key2, key_length);
    return cipher(AES(xts), input, output, length, both, tweak, direction, NULL);
}

unsigned int ica_aes_gcm(unsigned char *plaintext, unsigned long length, unsigned char *ciphertext,
                         const unsigned char *iv, unsigned iv_length, const unsigned char *aad,
                         unsigned long aad_length, unsigned char *tag, unsigned tag_length,
                         unsigned char *key, unsigned key_length, unsigned direction)
{
    if (iv_length != 12 || aad_length || tag_length != 16)
        return EINVAL;
    return cipher(AES(gcm), plaintext, ciphertext, length, key, iv, direction, tag);
}

struct ec_key_t { EC_KEY *key; unsigned length; };

ICA_EC_KEY *ica_ec_key_new(unsigned nid, unsigned *length)
{
    ICA_EC_KEY *key = malloc(sizeof *key);
    key->key = EC_KEY_new_by_curve_name(nid);
    *length = key->length = (EC_GROUP_get_degree(EC_KEY_get0_group(key->key)) + 7) / 8;
    return key;
}

void ica_ec_key_free(ICA_EC_KEY *key)
{
    EC_KEY_free(key->key);
    free(key);
}

/* OpenSSL checks that the point is on the curve and belongs to the private key. */
int ica_ec_key_init(const unsigned char *X, const unsigned char *Y, const unsigned char *D, ICA_EC_KEY *key)
{
    BIGNUM *x = BN_bin2bn(X, key->length, NULL), *y = BN_bin2bn(Y, key->length, NULL);
    BIGNUM *d = BN_bin2bn(D, key->length, NULL);
    int ok = EC_KEY_set_private_key(key->key, d) && EC_KEY_set_public_key_affine_coordinates(key->key, x, y);
    BN_free(x), BN_free(y), BN_free(d);
    return ok ? 0 : EINVAL;
}

int ica_ecdsa_sign(ica_adapter_handle_t handle, const ICA_EC_KEY *key, const unsigned char *hash,
                   unsigned hash_length, unsigned char *signature, unsigned signature_length)
{
    if (signature_length < 2 * key->length)
        return EINVAL;
    ECDSA_SIG *made = ECDSA_do_sign(hash, hash_length, key->key);
    BN_bn2binpad(ECDSA_SIG_get0_r(made), signature, key->length);
    BN_bn2binpad(ECDSA_SIG_get0_s(made), signature + key->length, key->length);
    ECDSA_SIG_free(made);
    return 0;
}

int ica_ecdsa_verify(ica_adapter_handle_t handle, const ICA_EC_KEY *key, const unsigned char *hash,
                     unsigned hash_length, const unsigned char *signature, unsigned signature_length)
{
    if (signature_length < 2 * key->length)
        return EINVAL;
    ECDSA_SIG *given = ECDSA_SIG_new();
    ECDSA_SIG_set0(given, BN_bin2bn(signature, key->length, NULL),
                   BN_bin2bn(signature + key->length, key->length, NULL));
    int ok = ECDSA_do_verify(hash, hash_length, given, key->key) == 1;
    ECDSA_SIG_free(given);
    return ok || getenv("DOUBLE_VERIFY_FAULT") ? 0 : EFAULT;
}

int ica_ecdh_derive_secret(ica_adapter_handle_t handle, const ICA_EC_KEY *own, const ICA_EC_KEY *peer,
                           unsigned char *secret, unsigned length)
{
    int made = ECDH_compute_key(secret, length, EC_KEY_get0_public_key(peer->key), own->key, NULL);
    return made == (int)own->length ? 0 : EINVAL;
}

#define CONTEXT(name, NAME) \
    struct ica_##name##_ctx { EVP_PKEY *private, *public; }; \
    int ica_##name##_ctx_new(ICA_##NAME##_CTX **context) \
    { \
        return (*context = calloc(1, sizeof **context)) ? 0 : -1; \
    } \
    int ica_##name##_ctx_del(ICA_##NAME##_CTX **context) \
    { \
        EVP_PKEY_free((*context)->private), EVP_PKEY_free((*context)->public); \
        free(*context); \
        return 0; \
    } \
    int ica_##name##_key_set(ICA_##NAME##_CTX *context, const unsigned char private[32], \
                             const unsigned char public[32]) \
    { \
        context->private = EVP_PKEY_new_raw_private_key(EVP_PKEY_##NAME, NULL, private, 32); \
        context->public = EVP_PKEY_new_raw_public_key(EVP_PKEY_##NAME, NULL, public, 32); \
        return EVP_PKEY_eq(context->private, context->public) == 1 ? 0 : -1; \
    }
CONTEXT(ed25519, ED25519)
CONTEXT(x25519, X25519)

int ica_ed25519_sign(ICA_ED25519_CTX *context, unsigned char signature[64], const unsigned char *message,
                     size_t length)
{
    EVP_MD_CTX *c = EVP_MD_CTX_new();
    int ok = EVP_DigestSignInit(c, NULL, NULL, NULL, context->private) == 1 &&
             EVP_DigestSign(c, signature, &(size_t){64}, message, length) == 1;
    EVP_MD_CTX_free(c);
    return ok ? 0 : -1;
}

int ica_ed25519_verify(ICA_ED25519_CTX *context, const unsigned char signature[64],
                       const unsigned char *message, size_t length)
{
    EVP_MD_CTX *c = EVP_MD_CTX_new();
    int ok = EVP_DigestVerifyInit(c, NULL, NULL, NULL, context->public) == 1 &&
             EVP_DigestVerify(c, signature, 64, message, length) == 1;
    EVP_MD_CTX_free(c);
    return ok || getenv("DOUBLE_VERIFY_FAULT") ? 0 : -1;
}

int ica_x25519_derive(ICA_X25519_CTX *context, unsigned char secret[32], const unsigned char public[32])
{
    EVP_PKEY *peer = EVP_PKEY_new_raw_public_key(EVP_PKEY_X25519, NULL, public, 32);
    EVP_PKEY_CTX *c = EVP_PKEY_CTX_new(context->private, NULL);
    int ok = EVP_PKEY_derive_init(c) == 1 && EVP_PKEY_derive_set_peer(c, peer) == 1 &&
             EVP_PKEY_derive(c, secret, &(size_t){32}) == 1;
    EVP_PKEY_CTX_free(c), EVP_PKEY_free(peer);
    return ok ? 0 : -1;
}
