/* hf://[TYPE/]ORG/NAME[@REV][/PATH], with the settings and the cache of huggingface_hub. */
#include "http.h"
#include "remote/cache_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define PAGES_MAX 1000
#define TOKEN_SIZE 4096

static struct {
    char *endpoint;
    const char *type; /* "models" */
    char *repository; /* "ORG/NAME" */
    const char *commit;
    char *copies; /* the repository's folder in huggingface_hub's cache, or NULL */
    bool sends_token;
    char *token_file; /* or NULL */
} hub;

static bool is_on(const char *variable)
{
    const char *value = setting(variable);
    return value && (strcmp(value, "1") == 0 || strcasecmp(value, "ON") == 0 ||
                     strcasecmp(value, "YES") == 0 || strcasecmp(value, "TRUE") == 0);
}

static char *place(const char *chosen, const char *name)
{
    if (chosen)
        return settle_path(chosen);
    AUTO_FREE char *home =
        setting("HF_HOME") ? settle_path(setting("HF_HOME")) : user_cache_path("huggingface");
    return home ? text_format("%s/%s", home, name) : NULL;
}

/* Read for each request, since the token of a browser login expires and its file is rewritten. */
static bool find_token(char token[TOKEN_SIZE])
{
    const char *given = hub.sends_token ? setting("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN") : NULL;
    given = given ? given + strspn(given, " \t\r\n") : "";
    snprintf(token, TOKEN_SIZE, "%.*s", (int)strcspn(given, " \t\r\n"), given);
    if (!*token && hub.sends_token)
        read_word(token, TOKEN_SIZE, hub.token_file);
    return *token;
}

static int read_settings(ztfs_error *error)
{
    const char *endpoint = setting("HF_ENDPOINT");
    if (!(hub.endpoint = strdup(endpoint ? endpoint : "https://huggingface.co")))
        return fail_memory(error);
    while (text_ends_with(hub.endpoint, "/"))
        *strrchr(hub.endpoint, '/') = '\0';
    source.origin = origin_of(hub.endpoint);
    if (!source.origin)
        return fail(error, EINVAL, "HF_ENDPOINT is no HTTP or HTTPS URL");
    hub.sends_token = !is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN");
    hub.token_file = place(setting("HF_TOKEN_PATH"), "token");
    if (is_on("HF_HUB_OFFLINE") || (!setting("HF_HUB_OFFLINE") && is_on("TRANSFORMERS_OFFLINE")))
        source.forbidden = "HF_HUB_OFFLINE forbids the network";
    AUTO_FREE char *cache = place(setting("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"), "hub");
    const char *slash = strchr(hub.repository, '/');
    if (cache)
        hub.copies = text_format("%s/%s--%.*s--%s", cache, hub.type, (int)(slash - hub.repository),
                                 hub.repository, slash + 1);
    source.scope = text_format("%s/%s/%s", hub.endpoint, hub.type, hub.repository);
    return source.scope ? 0 : fail_memory(error);
}

/* ---- The name ------------------------------------------------------------------------------ */

static size_t word_length(const char *text)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    return *text == '.' ? 0 : strspn(text, letters);
}

/* Only the Hub's own references keep their slashes. */
static size_t revision_length(const char *text)
{
    static const char *const special[] = {"refs/pr/", "refs/convert/"};
    size_t length = 0;
    for (size_t i = 0; i < COUNT_OF(special); i++)
        if (bytes_start_with(bytes_of(text), special[i]))
            length = strlen(special[i]);
    return length + strcspn(text + length, "/");
}

static int parse_name(char **revision, const char *rest, ztfs_error *error)
{
    static const char *const types[] = {"models", "datasets", "spaces", "kernels"};
    if (bytes_start_with(bytes_of(rest), "buckets/"))
        return fail(error, ENOTSUP,
                    "the Hub's buckets are not supported, only its repositories; download the "
                    "files, and name their folder");
    hub.type = types[0];
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (bytes_start_with(bytes_of(rest), types[i]) && rest[strlen(types[i])] == '/') {
            hub.type = types[i];
            rest += strlen(types[i]) + 1;
            break;
        }
    }
    size_t owner = word_length(rest);
    size_t name = owner && rest[owner] == '/' ? word_length(rest + owner + 1) : 0;
    const char *end = name ? rest + owner + 1 + name : rest;
    size_t length = *end == '@' ? revision_length(end + 1) : 0;
    const char *path = length ? end + 1 + length : end;
    if (!name || (*path && *path != '/'))
        return fail(error, EINVAL, "the name is wrong: write hf://ORG/NAME[@REVISION][/PATH]");
    hub.repository = strndup(rest, end - rest);
    *revision = length ? strndup(end + 1, length) : strdup("main");
    source.path = strdup(path + (*path == '/'));
    if (!hub.repository || !*revision || !source.path)
        return fail_memory(error);
    percent_decode(*revision);
    return 0;
}

/* ---- huggingface_hub's cache, which answers for the Hub when nothing else can -------------- */

static json_t *cached_commit(const char *revision)
{
    char commit[FIELD_SIZE];
    AUTO_FREE char *file = hub.copies ? text_format("%s/refs/%s", hub.copies, revision) : NULL;
    read_word(commit, sizeof commit, file);
    return is_git_id(revision) ? json_string(revision)
           : is_git_id(commit) ? json_string(commit)
                               : NULL;
}

static int open_snapshot(const char *path)
{
    AUTO_FREE char *full =
        hub.copies ? text_format("%s/snapshots/%s/%s", hub.copies, hub.commit, path) : NULL;
    return full ? open(full, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
}

static int hub_open_copy(const char *path, const char *version)
{
    int fd = open_snapshot(path);
    if (fd >= 0 || !hub.copies || !is_git_id(version))
        return fd;
    AUTO_FREE char *blob = text_format("%s/blobs/%s", hub.copies, version);
    return blob ? open(blob, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
}

static json_t *hub_list_copies(const char *folder)
{
    int fd = open_snapshot(folder);
    DIR *stream = fd < 0 ? NULL : fdopendir(fd);
    if (!stream) {
        cleanup_close(&fd);
        return NULL;
    }
    json_t *listing = json_object();
    for (const struct dirent *entry; (entry = readdir(stream));) {
        struct stat status;
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            fstatat(dirfd(stream), entry->d_name, &status, 0) == 0)
            json_object_set_new(listing, entry->d_name,
                                json_pack("{s:b, s:I}", "folder", S_ISDIR(status.st_mode), "size",
                                          (json_int_t)status.st_size));
    }
    closedir(stream);
    return listing;
}

/* ---- The Hub ------------------------------------------------------------------------------- */

static int ask_commit(json_t **answer, const char *revision, ztfs_error *error)
{
    AUTO_BUFFER struct buffer url = {0};
    buffer_printf(&url, "%s/api/%s/%s/revision/", hub.endpoint, hub.type, hub.repository);
    put_encoded(&url, revision, "");
    AUTO_EXCHANGE struct exchange exchange = {0};
    if (http_get(&exchange, url.failed ? NULL : (const char *)url.data, error))
        return -1;
    json_t *info = json_loadb((const char *)exchange.body.data, exchange.body.size, 0, NULL);
    json_t *commit = json_object_get(info, "sha");
    *answer = is_git_id(json_string_value(commit)) ? json_incref(commit) : NULL;
    json_decref(info);
    return *answer ? 0 : fail(error, EPROTO, "the Hub's reply names no commit");
}

static int hub_connect(const char *url, ztfs_error *error)
{
    AUTO_FREE char *revision = NULL;
    const char *rest = url + strlen("hf://");
    if (parse_name(&revision, rest, error) || read_settings(error))
        return -1;
    source.name = text_format("hf://%s", rest);
    hub.commit =
        json_string_value(recall(NULL, "commit", revision, ask_commit, cached_commit, error));
    source.snapshot = hub.commit;
    return hub.commit ? 0 : -1;
}

static int hub_list(json_t *listing, const char *folder, ztfs_error *error)
{
    struct buffer first = {0};
    buffer_printf(&first, "%s/api/%s/%s/tree/%s/", hub.endpoint, hub.type, hub.repository,
                  hub.commit);
    put_encoded(&first, folder, "");
    AUTO_FREE char *url = take_text_of(&first);
    if (url) /* without its last slash */
        url[strlen(url) - strlen(*folder ? "%2F" : "/")] = '\0';
    AUTO_EXCHANGE struct exchange exchange = {0};
    for (unsigned page = 0; page < PAGES_MAX; page++) {
        if (http_get(&exchange, url, error) ||
            listing_add_hub_page(listing, folder, buffer_bytes(&exchange.body), error))
            return -1;
        if (!*exchange.reply.next_page || json_object_size(listing) > LISTING_MAX)
            return 0;
        free(url);
        url = strdup(exchange.reply.next_page);
    }
    return fail(error, EPROTO, "the folder's listing does not end");
}

static char *hub_locate(const char *path)
{
    struct buffer url = {0};
    bool is_model = strcmp(hub.type, "models") == 0;
    buffer_printf(&url, "%s/%s%s%s/resolve/%s/", hub.endpoint, is_model ? "" : hub.type,
                  is_model ? "" : "/", hub.repository, hub.commit);
    put_encoded(&url, path, "/");
    return take_text_of(&url);
}

static int hub_authorize(struct credentials *out, const char *url, ztfs_error *error)
{
    (void)url, (void)error;
    char token[TOKEN_SIZE];
    if (find_token(token))
        put_header(out, "Authorization", "Bearer %s", token);
    return 0;
}

#define LOG_IN "set HF_TOKEN or run `hf auth login`"

static void hub_explain(const struct reply *reply, ztfs_bytes body, ztfs_error *error)
{
    (void)body;
    const char *code = reply->error_code;
    bool has_token = find_token((char[TOKEN_SIZE]){0});
    if (strcmp(code, "RevisionNotFound") == 0)
        ztfs_error_set(error, ENOENT, "the model has no such branch, tag or commit");
    else if (strcmp(code, "EntryNotFound") == 0)
        ztfs_error_set(error, ENOENT, "there is no such file or folder");
    else if (strcmp(code, "GatedRepo") == 0 && !has_token)
        ztfs_error_set(error, EACCES,
                       "the model is gated, and a token is missing; ask for access on its page, "
                       "then " LOG_IN);
    else if (strcmp(code, "GatedRepo") == 0)
        ztfs_error_set(error, EACCES,
                       "the model is gated, and your token has no access; ask for it on its page");
    else if (reply->status == 401 && has_token)
        ztfs_error_set(error, EACCES, "the Hub refused your token; " LOG_IN);
    else if (reply->status == 401)
        ztfs_error_set(
            error, EACCES,
            "the name is wrong, or the model is private and a token is missing; " LOG_IN);
    else if (strcmp(code, "RepoNotFound") == 0)
        ztfs_error_set(error, ENOENT, "the name is wrong, or your token may not see the model");
}

const struct service hub_service = {
    .scheme = "hf:",
    .lists_all = true,
    .has_commits = true,
    .connect = hub_connect,
    .list = hub_list,
    .locate = hub_locate,
    .authorize = hub_authorize,
    .explain = hub_explain,
    .open_copy = hub_open_copy,
    .list_copies = hub_list_copies,
};
