/* http:// and https://. The user and the query of the URL go with each request to its own host. */
#include "http.h"

#include <ctype.h>

static struct {
    char *folder; /* the URL up to its last slash, without the user */
    char *leaf;   /* what follows, as it was typed */
    char *query;  /* with its question mark, or "" */
    char *user, *password;
} web;

/* Whether the parameter that `text` starts with is one of the words between the spaces. */
static bool is_among(const char *text, const char *words)
{
    size_t length = strcspn(text, "=&");
    for (size_t size; *words; words += size + (words[size] == ' ')) {
        size = strcspn(words, " ");
        if (size == length && strncasecmp(text, words, length) == 0)
            return true;
    }
    return false;
}

/* By the parameter that holds a signature, all those that come and go with it. */
static const char *const signing_schemes[][2] = {
    /* S3's version 2, CloudFront, Google's version 2 and Alibaba */
    {"Signature", "Signature Expires AWSAccessKeyId Policy Key-Pair-Id Hash-Algorithm "
                  "GoogleAccessId OSSAccessKeyId security-token KeyName"},
    /* Azure, and GitHub's releases there */
    {"sig", "sig sv ss srt sr sp st se sip spr si sdd ses skoid sktid skt ske sks skv saoid suoid "
            "scid jwt"},
    {"x-oss-signature", "x-oss-signature x-oss-signature-version x-oss-credential x-oss-date "
                        "x-oss-expires x-oss-security-token"},
};

static bool is_of_signature(const char *parameter)
{
    for (const char *at = web.query; *at; at += 1 + strcspn(at + 1, "&"))
        for (size_t i = 0; i < COUNT_OF(signing_schemes); i++)
            if (is_among(at + 1, signing_schemes[i][0]) &&
                is_among(parameter, signing_schemes[i][1]))
                return true;
    return strncasecmp(parameter, "X-Amz-", 6) == 0 || strncasecmp(parameter, "X-Goog-", 7) == 0;
}

/* A new signature leads to the same file, but any other parameter may choose another. */
static void put_lasting_parameters(struct buffer *out, const char *query)
{
    for (size_t length; *query; query += length) {
        length = 1 + strcspn(query + 1, "&");
        if (!is_of_signature(query + 1))
            buffer_printf(out, "&%.*s", (int)length - 1, query + 1);
    }
}

static bool take_user(const char *start, const char *end)
{
    if (!(web.user = strndup(start, end - start)))
        return false;
    char *colon = web.user + strcspn(web.user, ":");
    web.password = *colon ? colon + 1 : colon;
    *colon = '\0';
    percent_decode(web.user);
    percent_decode(web.password);
    return true;
}

/* People paste URLs with spaces and letters of any script, which browsers encode for them. */
static char *encode_as_typed(const char *text, size_t length)
{
    struct buffer out = {0};
    AUTO_FREE char *piece = strndup(text, length);
    if (piece)
        put_encoded(&out, piece, "%!$&'()*+,/:;=?@[]");
    return take_text_of(&out);
}

static bool split(const char *url)
{
    const char *host = strstr(url, "://") + 3, *path = host + strcspn(host, "/?#");
    const char *query = path + strcspn(path, "?#"), *at = memrchr(host, '@', path - host);
    const char *slash = memrchr(path, '/', query - path), *leaf = slash ? slash + 1 : query;
    if (at && !take_user(host, at))
        return false;
    host = at ? at + 1 : host;
    AUTO_FREE char *folders = encode_as_typed(path, slash ? slash - path : 0);
    web.folder = folders ? text_format("%s://%.*s%s/", tolower(url[4]) == 's' ? "https" : "http",
                                       (int)(path - host), host, folders)
                         : NULL;
    web.leaf = encode_as_typed(leaf, query - leaf);
    web.query = encode_as_typed(query, strcspn(query, "#"));
    return web.folder && web.leaf && web.query;
}

static int web_connect(const char *url, ztfs_error *error)
{
    if (!split(url) || !(source.path = strdup(web.leaf)))
        return fail_memory(error);
    source.origin = origin_of(web.folder);
    if (!source.origin || strstr(web.folder, "://")[3] == '/')
        return fail(error, EINVAL,
                    "not a valid URL; a / or # in a password is written %%2F or %%23");
    if (!strcasestr(source.path, "%2F"))
        percent_decode(source.path);
    source.name = text_format("%s%s", web.folder, source.path);
    struct buffer scope = {0};
    buffer_printf(&scope, "%s\n%s\n", web.folder, web.user ? web.user : "");
    put_lasting_parameters(&scope, web.query);
    source.scope = take_text_of(&scope);
    return 0;
}

static char *web_locate(const char *path)
{
    struct buffer url = {0};
    bool is_named = strcmp(path, source.path) == 0;
    buffer_printf(&url, "%s%s", web.folder, is_named ? web.leaf : "");
    put_encoded(&url, is_named ? "" : path, "/");
    buffer_printf(&url, "%s", web.query);
    return take_text_of(&url);
}

static int accept_page(struct exchange *exchange, ztfs_error *error)
{
    return exchange->reply.is_html ? 0 : fail(error, ENOTSUP, "it is no page");
}

/* Servers leave names with a dot out of an index, and one is a distributed checkpoint's entry. */
static void add_hidden_entry(json_t *listing, const char *folder)
{
    static const char name[] = ".metadata";
    void *at = json_object_iter(listing);
    while (at && !text_ends_with(json_object_iter_key(at), ".distcp"))
        at = json_object_iter_next(listing, at);
    AUTO_FREE char *path = at ? text_format("%s%s", folder, name) : NULL;
    ztfs_error error;
    if (path && (lookup_record(NULL, path, false, &error) || error.code != ENOENT))
        json_object_set_new(listing, name, json_object());
}

static int web_list(json_t *listing, const char *folder, ztfs_error *error)
{
    AUTO_EXCHANGE struct exchange exchange = {.accept = accept_page};
    AUTO_FREE char *url = web_locate(folder);
    if (http_get(&exchange, url, error) == 0) {
        listing_add_links(listing, buffer_bytes(&exchange.body));
        add_hidden_entry(listing, folder);
        return 0;
    }
    unsigned status = exchange.reply.status;
    if (exchange.transient || status == 0 || status == 401)
        return -1;
    return fail(error, ENOTSUP,
                "the server lists no such folder (HTTP %u); name the model's file or its index",
                status);
}

static int web_authorize(struct credentials *out, const char *url, ztfs_error *error)
{
    (void)url, (void)error;
    out->user = web.user;
    out->password = web.password;
    out->use_netrc = !web.user;
    return 0;
}

const struct service web_service = {
    .scheme = "http",
    .states_versions = true,
    .connect = web_connect,
    .list = web_list,
    .locate = web_locate,
    .authorize = web_authorize,
};
