/* Signature Version 4, made here because most releases of libcurl get some of it wrong. */
#include "aws.h"

#include <nettle/hmac.h>
#include <stdio.h>
#include <time.h>

#define EMPTY_SHA256 "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

static void authenticate(uint8_t out[SHA256_DIGEST_SIZE], ztfs_bytes key, const char *text)
{
    struct hmac_sha256_ctx context;
    hmac_sha256_set_key(&context, key.size, key.data);
    hmac_sha256_update(&context, strlen(text), (const uint8_t *)text);
    hmac_sha256_digest(&context, SHA256_DIGEST_SIZE, out);
}

static bool put_signature(struct credentials *out, const struct aws_key *key, const char *request,
                          const char *names, const char *time, const char *region)
{
    char day[sizeof "20010101"], hash[65];
    snprintf(day, sizeof day, "%.8s", time);
    hash_text(hash, request);
    AUTO_FREE char *secret = text_format("AWS4%s", key->secret);
    AUTO_FREE char *scope = text_format("%s/%s/s3/aws4_request", day, region);
    AUTO_FREE char *text =
        scope ? text_format("AWS4-HMAC-SHA256\n%s\n%s\n%s", time, scope, hash) : NULL;
    if (!secret || !text)
        return false;
    uint8_t code[SHA256_DIGEST_SIZE];
    authenticate(code, bytes_of(secret), day);
    const char *const chain[] = {region, "s3", "aws4_request", text};
    for (size_t i = 0; i < COUNT_OF(chain); i++)
        authenticate(code, (ztfs_bytes){code, sizeof code}, chain[i]);
    for (size_t i = 0; i < sizeof code; i++)
        snprintf(hash + 2 * i, 3, "%02x", code[i]);
    put_header(out, "Authorization",
               "AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s", key->id, scope,
               names, hash);
    return true;
}

int aws_sign(struct credentials *out, const char *url, const char *region, ztfs_error *error)
{
    AUTO_KEY struct aws_key key = {0};
    if (aws_find_key(&key, error))
        return -1;
    if (!key.id)
        return 0;
    if (!key.secret)
        return fail(error, EINVAL, "the AWS key has no secret; set AWS_SECRET_ACCESS_KEY too");
    char now[sizeof "20010101T000000Z"];
    strftime(now, sizeof now, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));

    const char *host = strstr(url, "://") + 3, *path = host + strcspn(host, "/?");
    const char *query = path + strcspn(path, "?");
    AUTO_FREE char *authority = strndup(host, path - host);
    const char *const headers[][2] = {{"host", authority},
                                      {"x-amz-content-sha256", EMPTY_SHA256},
                                      {"x-amz-date", now},
                                      {"x-amz-security-token", key.token}};
    AUTO_BUFFER struct buffer request = {0};
    AUTO_BUFFER struct buffer names = {0};
    buffer_printf(&request, "GET\n%.*s\n%s\n", (int)(query - path), path, query + (*query == '?'));
    for (size_t i = 0; i < COUNT_OF(headers) && headers[i][1] && *headers[i][1]; i++) {
        put_header(out, headers[i][0], "%s", headers[i][1]);
        buffer_printf(&request, "%s:%s\n", headers[i][0], headers[i][1]);
        buffer_printf(&names, "%s%s", i ? ";" : "", headers[i][0]);
    }
    if (!names.data || names.failed)
        return fail_memory(error);
    buffer_printf(&request, "\n%s\n" EMPTY_SHA256, (const char *)names.data);
    if (request.failed || !put_signature(out, &key, (const char *)request.data,
                                         (const char *)names.data, now, region))
        return fail_memory(error);
    return 0;
}
