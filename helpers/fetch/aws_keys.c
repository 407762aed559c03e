/* The key to sign with. A role's is asked for only where a variable says, and expires. */
#include "aws.h"
#include "http.h"

#include <time.h>

#define RENEWAL_LEAD 900 /* seconds before it expires, or half of a shorter life */
#define RENEWAL_PAUSE 5  /* after a failure, while the old key still serves */
#define TOKEN_SIZE 32768

static struct {
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t renewed;
    struct aws_key key;
    time_t expires, due;
    bool is_renewing;
} role = {.lock = PTHREAD_MUTEX_INITIALIZER, .renewed = PTHREAD_COND_INITIALIZER};

/* The file is read each time, since its token is replaced too. */
static int read_token(char token[TOKEN_SIZE], const char *variable, ztfs_error *error)
{
    AUTO_FREE char *path = settle_path(setting(variable));
    read_word(token, TOKEN_SIZE, path);
    return *token ? 0 : fail(error, EPERM, "the file in %s is empty or cannot be read", variable);
}

static int ask_sts(json_t **grant, ztfs_error *error)
{
    char token[TOKEN_SIZE];
    const char *arn = aws_setting(setting("AWS_ROLE_ARN"), "role_arn");
    const char *session = aws_setting(setting("AWS_ROLE_SESSION_NAME"), "role_session_name");
    if (!arn)
        return fail(error, EPERM, "AWS_WEB_IDENTITY_TOKEN_FILE needs AWS_ROLE_ARN too");
    if (read_token(token, "AWS_WEB_IDENTITY_TOKEN_FILE", error))
        return -1;
    AUTO_BUFFER struct buffer form = {0};
    buffer_printf(&form, "Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn=");
    put_encoded(&form, arn, "");
    buffer_printf(&form, "&RoleSessionName=");
    put_encoded(&form, session ? session : "ztfs", "");
    buffer_printf(&form, "&WebIdentityToken=");
    put_encoded(&form, token, "");
    if (form.failed)
        return fail_memory(error);
    AUTO_FREE char *usual = aws_usual_endpoint("sts", aws_region() ? aws_region() : "us-east-1");
    AUTO_EXCHANGE struct exchange exchange = {.for_key = true, .form = (const char *)form.data};
    int result = http_get(&exchange, aws_endpoint("sts") ? aws_endpoint("sts") : usual, error);
    char code[FIELD_SIZE];
    xml_word(code, buffer_bytes(&exchange.body), "Code");
    if (result)
        return *code ? fail_within(error, "STS answers %s", code) : -1;
    *grant = xml_leaves(buffer_bytes(&exchange.body));
    return 0;
}

static int ask_container(json_t **grant, const char *url, ztfs_error *error)
{
    static const char file[] = "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE";
    char token[TOKEN_SIZE];
    if (setting(file) && read_token(token, file, error))
        return -1;
    AUTO_EXCHANGE struct exchange exchange = {
        .for_key = true,
        .without_proxy = true,
        .authorization = setting(file) ? token : setting("AWS_CONTAINER_AUTHORIZATION_TOKEN")};
    if (http_get(&exchange, url, error))
        return -1;
    *grant = json_loadb((const char *)exchange.body.data, exchange.body.size, 0, NULL);
    return 0;
}

/* From STS, unless `container` is a URL. A refusal here says nothing of any file. */
static int ask_for_key(struct aws_key *key, time_t *expires, const char *container,
                       ztfs_error *error)
{
    json_auto_t *grant = NULL;
    const char *id, *secret, *token, *expiry;
    if (container ? ask_container(&grant, container, error) : ask_sts(&grant, error)) {
        error->code = error->code == UNREACHABLE ? UNREACHABLE : EPERM;
    } else if (json_unpack(grant, "{s:s, s:s, s:s, s:s}", "AccessKeyId", &id, "SecretAccessKey",
                           &secret, container ? "Token" : "SessionToken", &token, "Expiration",
                           &expiry) ||
               !parse_time(expires, expiry)) {
        ztfs_error_set(error, EPERM, "the reply holds no key, or no time at which it expires");
    } else {
        *key = aws_key_of(id, secret, token);
        return key->id && key->secret && key->token ? 0 : fail_memory(error);
    }
    return fail_within(error, "cannot get the key of the %s role",
                       container ? "container's" : "web identity's");
}

/* Needs the lock, which it lets go of while it asks. */
static int renew(const char *container, ztfs_error *error)
{
    AUTO_KEY struct aws_key key = {0};
    time_t expires = 0;
    role.is_renewing = true;
    pthread_mutex_unlock(&role.lock);
    int result = ask_for_key(&key, &expires, container, error);
    pthread_mutex_lock(&role.lock);
    role.is_renewing = false;
    pthread_cond_broadcast(&role.renewed);
    time_t now = time(NULL), half_life = (expires - now) / 2;
    if (result) {
        role.due = now + RENEWAL_PAUSE;
        return now < role.expires ? 0 : -1;
    }
    struct aws_key old = role.key;
    role.key = key;
    key = old;
    role.expires = expires;
    role.due = expires - (half_life < RENEWAL_LEAD ? half_life : RENEWAL_LEAD);
    return 0;
}

static int role_key(struct aws_key *out, const char *container, ztfs_error *error)
{
    pthread_mutex_lock(&role.lock);
    while (role.is_renewing && time(NULL) >= role.expires)
        pthread_cond_wait(&role.renewed, &role.lock);
    bool is_due = time(NULL) >= role.due || time(NULL) >= role.expires;
    int result = is_due && !role.is_renewing ? renew(container, error) : 0;
    if (result == 0)
        *out = aws_key_of(role.key.id, role.key.secret, role.key.token);
    pthread_mutex_unlock(&role.lock);
    return result;
}

bool aws_forget_role_key(void)
{
    pthread_mutex_lock(&role.lock);
    bool has_one = role.key.id != NULL;
    role.expires = 0;
    pthread_mutex_unlock(&role.lock);
    return has_one;
}

/* Looked for at each request, so that a mount outlasts a key that is renewed in its file. */
int aws_find_key(struct aws_key *out, ztfs_error *error)
{
    if (setting("AWS_ACCESS_KEY_ID")) {
        *out = aws_key_of(setting("AWS_ACCESS_KEY_ID"), setting("AWS_SECRET_ACCESS_KEY"),
                          setting("AWS_SECURITY_TOKEN", "AWS_SESSION_TOKEN"));
        return 0;
    }
    if (setting("AWS_WEB_IDENTITY_TOKEN_FILE"))
        return role_key(out, NULL, error);
    AUTO_FREE char *container = NULL;
    if (aws_stored_key(out, error) || (!out->id && aws_container_url(&container, error)))
        return -1;
    if (!container)
        return 0;
    aws_key_free(out);
    return role_key(out, container, error);
}
