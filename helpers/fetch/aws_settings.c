/* A setting that is missed here would send a private store's key and names to Amazon. */
#include "aws.h"
#include "http.h"
#include "ini.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/stat.h>

#define SETTINGS_SIZE_MAX (16 * MIB)

static struct {
    const char *name; /* of the profile */
    char *config, *credentials;
    json_t *profile;  /* from both files */
    json_t *services; /* the section that it names, or NULL */
} aws;

/* ---- The files ----------------------------------------------------------------------------- */

/* Expands $NAME and ${NAME}, where that is set. */
static char *settings_path(const char *given, const char *usual)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    AUTO_BUFFER struct buffer path = {0};
    for (const char *at = given ? given : usual; *at;) {
        bool braced = at[0] == '$' && at[1] == '{';
        size_t length = *at == '$' ? strspn(at + 1 + braced, letters) : 0;
        AUTO_FREE char *name = strndup(at + 1 + braced, length);
        const char *value = name && (!braced || at[2 + length] == '}') ? getenv(name) : NULL;
        buffer_printf(&path, "%.*s", value ? INT_MAX : 1, value ? value : at);
        at += value ? 1 + length + (braced ? 2 : 0) : 1;
    }
    return path.failed ? NULL : settle_path((const char *)path.data);
}

/* `*out` stays NULL if there is no such file. */
static int read_sections(json_t **out, const char *path, ztfs_error *error)
{
    struct stat status;
    if (!path || stat(path, &status) || !S_ISREG(status.st_mode))
        return 0;
    if ((uint64_t)status.st_size > SETTINGS_SIZE_MAX)
        return fail(error, EINVAL, "%s: it is over the limit of 16 MiB", path);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_FREE uint8_t *text = malloc(status.st_size + 1);
    ssize_t size = fd >= 0 && text ? read(fd, text, status.st_size) : -1;
    if (size < 0)
        return fail(error, EINVAL, "%s: %s", path, strerror(errno));
    return ini_parse(out, (ztfs_bytes){text, size}, error) ? fail_within(error, "%s", path) : 0;
}

/* Whether a heading is the kind and then the name, which may be quoted as in a shell. */
static bool heading_is(const char *heading, const char *kind, const char *name)
{
    if (!bytes_start_with(bytes_of(heading), kind))
        return false;
    const char *at = heading + strcspn(heading, " \t");
    char quote = '\0';
    for (at += strspn(at, " \t"); *at; at++) {
        if (quote ? *at == quote : *at == '"' || *at == '\'') {
            quote = quote ? '\0' : *at;
            continue;
        }
        at += *at == '\\' && !quote && at[1];
        if (*at != *name++)
            return false;
    }
    return !*name;
}

/* The last that fits. Only in the config file do headings have a kind. */
static json_t *find_section(json_t *sections, const char *kind, const char *name)
{
    bool may_be_bare = strcmp(kind, "profile") == 0 && strcmp(name, "default") == 0;
    json_t *found = NULL;
    for (void *at = json_object_iter(sections); at; at = json_object_iter_next(sections, at)) {
        const char *heading = json_object_iter_key(at);
        if (heading_is(heading, kind, name) || (may_be_bare && strcmp(heading, name) == 0))
            found = json_object_iter_value(at);
    }
    return found;
}

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text && *text ? text : NULL;
}

int aws_start(ztfs_error *error)
{
    const char *asked = setting("AWS_DEFAULT_PROFILE", "AWS_PROFILE");
    aws.name = asked ? asked : "default";
    aws.config = settings_path(setting("AWS_CONFIG_FILE"), "~/.aws/config");
    aws.credentials = settings_path(setting("AWS_SHARED_CREDENTIALS_FILE"), "~/.aws/credentials");
    json_auto_t *config = NULL, *credentials = NULL;
    if (read_sections(&config, aws.config, error) ||
        read_sections(&credentials, aws.credentials, error))
        return -1;
    json_t *configured = find_section(config, "profile", aws.name);
    json_t *keyed = json_object_get(credentials, aws.name);
    if (asked && !configured && !keyed)
        return fail(error, EINVAL, "there is no AWS profile called '%s'", asked);
    if (!(aws.profile = json_object()) ||
        (configured && json_object_update(aws.profile, configured)) ||
        (keyed && json_object_update(aws.profile, keyed)))
        return fail_memory(error);
    const char *services = json_string_value(json_object_get(aws.profile, "services"));
    aws.services = services ? json_incref(find_section(config, "services", services)) : NULL;
    if (services && json_object_size(aws.services) == 0)
        return fail(error, EINVAL, "the AWS profile names [services %s], which its file lacks",
                    services);
    if (json_is_string(json_object_get(aws.services, "s3")))
        return fail(error, EINVAL, "in [services %s], the lines after `s3 =` must be indented",
                    services);
    return 0;
}

/* ---- Settings ------------------------------------------------------------------------------ */

const char *aws_setting(const char *variable, const char *key)
{
    return variable ? variable : text_at(aws.profile, key);
}

const char *aws_region(void)
{
    return aws_setting(setting("AWS_DEFAULT_REGION", "AWS_REGION"), "region");
}

const char *aws_endpoint(const char *service)
{
    const char *ignored = aws_setting(setting("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"),
                                      "ignore_configured_endpoint_urls");
    if (ignored && strcasecmp(ignored, "true") == 0)
        return NULL;
    const char *own = strcmp(service, "s3") == 0 ? "AWS_ENDPOINT_URL_S3" : "AWS_ENDPOINT_URL_STS";
    /* botocore ignores the last, but whoever has written it does not mean Amazon. */
    const char *const places[] = {setting(own, "AWS_ENDPOINT_URL"),
                                  text_at(json_object_get(aws.services, service), "endpoint_url"),
                                  text_at(aws.profile, "endpoint_url"),
                                  text_at(json_object_get(aws.profile, service), "endpoint_url")};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (places[i])
            return places[i];
    return NULL;
}

const char *aws_addressing_style(void)
{
    return text_at(json_object_get(aws.profile, "s3"), "addressing_style");
}

char *aws_usual_endpoint(const char *service, const char *region)
{
    return text_format("https://%s.%s.amazonaws.com%s", service, region,
                       bytes_start_with(bytes_of(region), "cn-") ? ".cn" : "");
}

/* ---- Keys ---------------------------------------------------------------------------------- */

void aws_key_free(struct aws_key *key)
{
    free(key->id);
    free(key->secret);
    free(key->token);
    *key = (struct aws_key){0};
}

static char *copy_word(const char *text)
{
    return text ? strndup(text, strcspn(text, " \t\r\n")) : NULL;
}

struct aws_key aws_key_of(const char *id, const char *secret, const char *token)
{
    return (struct aws_key){copy_word(id), copy_word(secret), copy_word(token)};
}

int aws_stored_key(struct aws_key *out, ztfs_error *error)
{
    json_auto_t *credentials = NULL, *config = NULL;
    if (read_sections(&credentials, aws.credentials, error))
        return -1;
    const json_t *section = json_object_get(credentials, aws.name);
    if (!text_at(section, "aws_access_key_id")) {
        if (read_sections(&config, aws.config, error))
            return -1;
        section = find_section(config, "profile", aws.name);
    }
    const char *token = text_at(section, "aws_security_token");
    *out =
        aws_key_of(text_at(section, "aws_access_key_id"), text_at(section, "aws_secret_access_key"),
                   token ? token : text_at(section, "aws_session_token"));
    return 0;
}

/* Without TLS, only this machine and the agents of ECS and EKS get a container's token. */
static bool is_safe_origin(const char *origin)
{
    static const char *const agents[] = {"localhost", "[::1]", "169.254.170.2", "169.254.170.23",
                                         "[fd00:ec2::23]"};
    if (bytes_start_with(bytes_of(origin), "https:"))
        return true;
    const char *start = origin + strlen("http://");
    AUTO_FREE char *host = strndup(start, strrchr(origin, ':') - start);
    for (size_t i = 0; i < COUNT_OF(agents); i++)
        if (same_text(host, agents[i]))
            return true;
    uint8_t address[4];
    return host && inet_pton(AF_INET, host, address) == 1 && address[0] == 127;
}

int aws_container_url(char **out, ztfs_error *error)
{
    const char *relative = setting("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    const char *full = setting("AWS_CONTAINER_CREDENTIALS_FULL_URI");
    *out = NULL;
    if (!relative && !full)
        return 0;
    if (!(*out = relative ? text_format("http://169.254.170.2%s", relative) : strdup(full)))
        return fail_memory(error);
    AUTO_FREE char *origin = origin_of(*out);
    if (origin && is_safe_origin(origin))
        return 0;
    return fail(error, EPERM,
                "the container's credentials URI must use HTTPS, or lead to this machine or to "
                "the agent of ECS or EKS");
}
