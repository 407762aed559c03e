#include "aws.h"

#include <ctype.h>
#include <nettle/hmac.h>
#include <stdio.h>
#include <time.h>

#define EMPTY_SHA256 "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

static struct {
    const char *profile;
    char *section; /* the profile's heading in the config file */
    char *config, *credentials;
} aws;

static char *trim(char *text)
{
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text + strspn(text, " \t");
}

/* A value of an INI file, from malloc, or NULL. Without a key, it tells if the section is there. */
static char *ini_value(const char *path, const char *section, const char *key)
{
    FILE *file = path ? fopen(path, "re") : NULL;
    AUTO_FREE char *line = NULL;
    char *value = NULL;
    bool inside = false;
    for (size_t capacity = 0; file && !value && getline(&line, &capacity, file) > 0;) {
        char *text = trim(line + (bytes_start_with(bytes_of(line), "\xef\xbb\xbf") ? 3 : 0));
        char *end = text + strcspn(text, *text == '[' ? "]" : "=:");
        if (!*end)
            continue;
        *end = '\0';
        if (*text == '[')
            inside = strcmp(trim(text + 1), section) == 0;
        if (inside && (!key || strcasecmp(trim(text), key) == 0))
            value = strdup(trim(end + 1));
    }
    if (file)
        fclose(file);
    return value;
}

char *aws_config(const char *key)
{
    char *value = ini_value(aws.config, aws.section, key);
    if (value || strcmp(aws.profile, "default") != 0)
        return value;
    return ini_value(aws.config, "default", key);
}

int aws_start(ztfs_error *error)
{
    const char *profile = setting("AWS_DEFAULT_PROFILE", "AWS_PROFILE");
    const char *config = setting("AWS_CONFIG_FILE"), *keys = setting("AWS_SHARED_CREDENTIALS_FILE");
    aws.profile = profile ? profile : "default";
    aws.config = settle_path(config ? config : "~/.aws/config");
    aws.credentials = settle_path(keys ? keys : "~/.aws/credentials");
    if (!(aws.section = text_format("profile %s", aws.profile)))
        return fail_memory(error);
    AUTO_FREE char *configured = aws_config(NULL);
    AUTO_FREE char *keyed = ini_value(aws.credentials, aws.profile, NULL);
    if (profile && !configured && !keyed)
        return fail(error, EINVAL, "there is no AWS profile called '%s'", profile);
    return 0;
}

/* ---- Keys ---------------------------------------------------------------------------------- */

struct key {
    char *id, *secret, *token;
};

static void key_free(struct key *key)
{
    free(key->id);
    free(key->secret);
    free(key->token);
}

/* A Kubernetes secret often ends in a newline. */
static char *copy_word(const char *text)
{
    return text ? strndup(text, strcspn(text, " \t\r\n")) : NULL;
}

/* Read for each request, so that a mount outlasts a temporary key that is renewed in its file. */
static struct key find_key(void)
{
    if (setting("AWS_ACCESS_KEY_ID"))
        return (struct key){copy_word(setting("AWS_ACCESS_KEY_ID")),
                            copy_word(setting("AWS_SECRET_ACCESS_KEY")),
                            copy_word(setting("AWS_SECURITY_TOKEN", "AWS_SESSION_TOKEN"))};
    char *id = ini_value(aws.credentials, aws.profile, "aws_access_key_id");
    if (id)
        return (struct key){id, ini_value(aws.credentials, aws.profile, "aws_secret_access_key"),
                            ini_value(aws.credentials, aws.profile, "aws_session_token")};
    return (struct key){aws_config("aws_access_key_id"), aws_config("aws_secret_access_key"),
                        aws_config("aws_session_token")};
}

bool aws_has_key(void)
{
    __attribute__((cleanup(key_free))) struct key key = find_key();
    return key.id != NULL;
}

/* ---- Signature Version 4, made here because most releases of libcurl get some of it wrong -- */

static void authenticate(uint8_t out[SHA256_DIGEST_SIZE], ztfs_bytes key, const char *text)
{
    struct hmac_sha256_ctx context;
    hmac_sha256_set_key(&context, key.size, key.data);
    hmac_sha256_update(&context, strlen(text), (const uint8_t *)text);
    hmac_sha256_digest(&context, SHA256_DIGEST_SIZE, out);
}

static bool put_signature(struct credentials *out, const struct key *key, const char *request,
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
    __attribute__((cleanup(key_free))) struct key key = find_key();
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
