/* s3://BUCKET/KEY, at AWS or at any store that speaks its protocol. */
#include "aws.h"
#include "http.h"

#define PAGES_MAX 1000
#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-"

static struct {
    char *bucket;
    char *endpoint; /* NULL for AWS */
    bool path_style;
    char *_Atomic region;
    char *_Atomic base; /* the bucket's URL, without a slash at its end */
} s3;

static char *bucket_url(const char *region)
{
    AUTO_FREE char *usual = aws_usual_endpoint("s3", region);
    const char *endpoint = s3.endpoint ? s3.endpoint : usual;
    const char *host = endpoint ? strstr(endpoint, "://") : NULL;
    if (!host)
        return NULL;
    if (s3.path_style)
        return text_format("%s/%s", endpoint, s3.bucket);
    return text_format("%.*s://%s.%s", (int)(host - endpoint), endpoint, s3.bucket, host + 3);
}

static bool use_region(const char *region)
{
    char *copy = strdup(region), *base = bucket_url(region);
    char *origin = base ? origin_of(base) : NULL;
    if (!copy || !origin) {
        free(copy);
        free(base);
        free(origin);
        return false;
    }
    s3.region = copy;
    s3.base = base;
    source.origin = origin;
    return true;
}

static int read_settings(ztfs_error *error)
{
    if (aws_start(error))
        return -1;
    if (aws_endpoint("s3") && !(s3.endpoint = strdup(aws_endpoint("s3"))))
        return fail_memory(error);
    while (s3.endpoint && text_ends_with(s3.endpoint, "/"))
        *strrchr(s3.endpoint, '/') = '\0';
    /* AWS's certificate does not cover a name with a dot. */
    const char *style = aws_addressing_style();
    s3.path_style = s3.bucket[strspn(s3.bucket, HOST_LETTERS)] || same_text(style, "path") ||
                    (s3.endpoint && !same_text(style, "virtual"));
    const char *certificates = aws_setting(setting("AWS_CA_BUNDLE"), "ca_bundle");
    if (certificates) {
        free(source.certificates);
        source.certificates = settle_path(certificates);
    }
    const char *region = aws_region() ? aws_region() : "us-east-1";
    if (!s3.endpoint && region[strspn(region, HOST_LETTERS)])
        return fail(error, EINVAL, "'%s' is not the name of an AWS region", region);
    if (!use_region(region))
        return fail(error, EINVAL, "the endpoint that is set for S3 is no HTTP or HTTPS URL");
    return 0;
}

static int s3_connect(const char *url, ztfs_error *error)
{
    const char *bucket = url + strlen("s3://");
    const char *end = bucket + strspn(bucket, HOST_LETTERS "._ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (end == bucket || *bucket == '.' || (*end && *end != '/'))
        return fail(error, EINVAL, "the name is wrong: write s3://BUCKET/KEY");
    if (!(s3.bucket = strndup(bucket, end - bucket)))
        return fail_memory(error);
    if (read_settings(error))
        return -1;
    source.name = text_format("s3://%s", bucket);
    source.path = strdup(end + (*end == '/'));
    source.scope = text_format("s3\n%s\n%s", s3.endpoint ? s3.endpoint : "", s3.bucket);
    return 0;
}

static char *s3_locate(const char *path)
{
    struct buffer url = {0};
    buffer_printf(&url, "%s/", s3.base);
    put_encoded(&url, path, "/");
    return take_text_of(&url);
}

static char *page_url(const char *folder, const char *token)
{
    struct buffer url = {0};
    buffer_printf(&url, "%s%s?", s3.base, s3.path_style ? "" : "/");
    if (token) {
        buffer_printf(&url, "continuation-token=");
        put_encoded(&url, token, "");
        buffer_printf(&url, "&");
    }
    buffer_printf(&url, "delimiter=%%2F&list-type=2&prefix=");
    put_encoded(&url, folder, "");
    return take_text_of(&url);
}

static int s3_list(json_t *listing, const char *folder, ztfs_error *error)
{
    AUTO_EXCHANGE struct exchange exchange = {0};
    char *token = NULL;
    for (unsigned page = 0; page < PAGES_MAX; page++) {
        AUTO_FREE char *url = page_url(folder, token);
        free(token);
        if (http_get(&exchange, url, error) ||
            listing_add_s3_page(listing, &token, folder, buffer_bytes(&exchange.body), error))
            return -1;
        if (!token || json_object_size(listing) > LISTING_MAX) {
            free(token);
            return 0;
        }
    }
    free(token);
    return fail(error, EPROTO, "the folder's listing does not end");
}

static _Thread_local const char *signed_for; /* the region of the latest request */

static int s3_authorize(struct credentials *out, const char *url, ztfs_error *error)
{
    return aws_sign(out, url, signed_for = s3.region, error);
}

static bool has_key(void)
{
    AUTO_KEY struct aws_key key = {0};
    ztfs_error ignored;
    return aws_find_key(&key, &ignored) || key.id;
}

static void s3_explain(const struct reply *reply, ztfs_bytes body, ztfs_error *error)
{
    static const struct {
        const char *code;
        int number;
        const char *cause;
    } causes[] = {
        {"NoSuchBucket", ENOENT, "the name is wrong: there is no such bucket"},
        {"NoSuchKey", ENOENT, "there is no such file or folder"},
        {"InvalidAccessKeyId", EPERM, "the store does not know your AWS key"},
        {"SignatureDoesNotMatch", EPERM, "the secret of your AWS key is wrong"},
        {"ExpiredToken", EPERM, "your temporary AWS key has expired"},
        {"InvalidToken", EPERM, "your AWS session token is wrong"},
        {"RequestTimeTooSkewed", EPERM, "this machine's clock is too far off to sign a request"},
    };
    char code[FIELD_SIZE], stated[FIELD_SIZE];
    xml_word(code, body, "Code");
    xml_word(stated, body, "Region");
    const char *region = *reply->region ? reply->region : stated;
    if (*region && strcmp(region, signed_for) != 0 &&
        (strcmp(region, s3.region) == 0 || use_region(region))) {
        ztfs_error_set(error, EAGAIN, "the bucket is in the region %s", region);
        return;
    }
    if (strcmp(code, "ExpiredToken") == 0 && aws_forget_role_key()) {
        ztfs_error_set(error, EAGAIN, "the key of your AWS role has expired");
        return;
    }
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        if (strcmp(code, causes[i].code) == 0) {
            ztfs_error_set(error, causes[i].number, "%s", causes[i].cause);
            return;
        }
    }
    if (reply->status == 403 && !has_key())
        ztfs_error_set(error, EACCES,
                       "access is denied, and an AWS key is missing; set AWS_ACCESS_KEY_ID and "
                       "AWS_SECRET_ACCESS_KEY, as `aws configure export-credentials` gives them");
    else if (reply->status == 403)
        ztfs_error_set(error, EACCES, "your AWS key may not read it, or the name is wrong");
    else if (*code)
        ztfs_error_set(error, error->code, "the store answers %s (HTTP %u)", code, reply->status);
}

const struct service s3_service = {
    .scheme = "s3:",
    .lists_all = true,
    .states_versions = true,
    .connect = s3_connect,
    .list = s3_list,
    .locate = s3_locate,
    .authorize = s3_authorize,
    .explain = s3_explain,
};
