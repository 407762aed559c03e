#include "http.h"

#include <curl/curl.h>
#include <time.h>

#define REDIRECTS_MAX 10
#define BODY_MAX (32 * MIB) /* of a page of a listing */
#define REFUSAL_MAX (64 * KIB)
#define SLOWEST 256 /* bytes a second, below which a reply counts as stalled */

#define RETRIES_MAX 5
#define FIRST_PAUSE 0.25 /* seconds, doubled each time */
#define PAUSES_MAX 330   /* seconds of pauses that a server may ask for: the Hub's window is 300 */

/* Idle handles, which keep their connections. The warmest is on top. */
static struct {
    pthread_mutex_t lock;
    CURL *handles[64];
    size_t count;
} idle = {.lock = PTHREAD_MUTEX_INITIALIZER};

static char *certificate_folder;

/* The libcurl of a wheel was built elsewhere, and does not know where this system has them. */
static char *find_system_certificates(void)
{
    static const char *const usual[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
    const char *own = curl_version_info(CURLVERSION_NOW)->cainfo;
    for (size_t i = 0; own && access(own, F_OK) != 0 && i < COUNT_OF(usual); i++)
        if (access(usual[i], R_OK) == 0)
            return strdup(usual[i]);
    return NULL;
}

int http_start(ztfs_error *error)
{
    source.certificates =
        settle_path(setting("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"));
    if (!source.certificates)
        source.certificates = find_system_certificates();
    certificate_folder = settle_path(setting("SSL_CERT_DIR"));
    return curl_global_init(CURL_GLOBAL_DEFAULT) ? fail(error, EIO, "libcurl cannot start") : 0;
}

static CURL *borrow_handle(void)
{
    pthread_mutex_lock(&idle.lock);
    CURL *handle = idle.count ? idle.handles[--idle.count] : NULL;
    pthread_mutex_unlock(&idle.lock);
    return handle ? handle : curl_easy_init();
}

static void return_handle(CURL *handle)
{
    curl_easy_reset(handle);
    pthread_mutex_lock(&idle.lock);
    bool room = idle.count < COUNT_OF(idle.handles);
    if (room)
        idle.handles[idle.count++] = handle;
    pthread_mutex_unlock(&idle.lock);
    if (!room)
        curl_easy_cleanup(handle);
}

/* ---- URLs ---------------------------------------------------------------------------------- */

char *origin_of(const char *url)
{
    CURLU *parsed = curl_url();
    char *scheme = NULL, *host = NULL, *port = NULL, *origin = NULL;
    if (parsed && !curl_url_set(parsed, CURLUPART_URL, url, 0) &&
        !curl_url_get(parsed, CURLUPART_SCHEME, &scheme, 0) &&
        !curl_url_get(parsed, CURLUPART_HOST, &host, 0) &&
        !curl_url_get(parsed, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT) &&
        (strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0))
        origin = text_format("%s://%s:%s", scheme, host, port);
    curl_free(scheme);
    curl_free(host);
    curl_free(port);
    curl_url_cleanup(parsed);
    return origin;
}

/* A whole URL stays byte for byte, since it may be signed. */
static char *resolve(const char *base, const char *location)
{
    if (strncasecmp(location, "http://", 7) == 0 || strncasecmp(location, "https://", 8) == 0)
        return strdup(location);
    CURLU *parsed = curl_url();
    char *joined = NULL;
    if (parsed && !curl_url_set(parsed, CURLUPART_URL, base, 0) &&
        !curl_url_set(parsed, CURLUPART_URL, location, CURLU_ALLOW_SPACE))
        curl_url_get(parsed, CURLUPART_URL, &joined, 0);
    char *url = joined ? strdup(joined) : NULL;
    curl_free(joined);
    curl_url_cleanup(parsed);
    return url;
}

/* ---- One request --------------------------------------------------------------------------- */

struct transfer {
    struct exchange *exchange;
    ztfs_error *error;
    bool judged;
    int outcome; /* of the exchange's callbacks */
};

static bool succeeded(const struct reply *reply)
{
    return reply->status / 100 == 2;
}

static void judge(struct transfer *transfer)
{
    struct exchange *exchange = transfer->exchange;
    if (!transfer->judged && succeeded(&exchange->reply) && exchange->accept)
        transfer->outcome = exchange->accept(exchange, transfer->error);
    transfer->judged = true;
}

static size_t on_header(char *line, size_t one, size_t size, void *context)
{
    (void)one;
    struct transfer *transfer = context;
    if (!transfer->judged) /* what follows the body is no part of the head */
        reply_take_line(&transfer->exchange->reply, (ztfs_bytes){(uint8_t *)line, size});
    return size;
}

static size_t on_body(char *bytes, size_t one, size_t size, void *context)
{
    (void)one;
    struct transfer *transfer = context;
    struct exchange *exchange = transfer->exchange;
    bool wanted = succeeded(&exchange->reply);
    judge(transfer);
    source.counters->bytes_fetched += size;
    if (transfer->outcome)
        return 0;
    if (wanted && exchange->take)
        transfer->outcome =
            exchange->take(exchange, (ztfs_bytes){(uint8_t *)bytes, size}, transfer->error);
    else if (exchange->body.size + size <= (wanted ? BODY_MAX : REFUSAL_MAX))
        buffer_put(&exchange->body, bytes, size);
    else if (wanted)
        transfer->outcome = fail(transfer->error, E2BIG, "the reply is above the limit of 32 MiB");
    else
        transfer->outcome = SKIP_BODY;
    return transfer->outcome ? 0 : size;
}

static void set_options(CURL *handle, struct transfer *transfer)
{
    curl_easy_setopt(handle, CURLOPT_URL, transfer->exchange->url);
    curl_easy_setopt(handle, CURLOPT_RANGE, transfer->exchange->range);
    curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "ztfs/" ZTFS_VERSION);
    curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)(256 * KIB));
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)source.timeout);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, (long)source.timeout);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, (long)SLOWEST);
    curl_easy_setopt(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(handle, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
    if (transfer->exchange->form)
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS, transfer->exchange->form);
    if (transfer->exchange->without_proxy)
        curl_easy_setopt(handle, CURLOPT_NOPROXY, "*");
    if (source.certificates)
        curl_easy_setopt(handle, CURLOPT_CAINFO, source.certificates);
    if (certificate_folder)
        curl_easy_setopt(handle, CURLOPT_CAPATH, certificate_folder);
}

/* Returns the headers, which are to be freed after the request, or NULL after filling the error. */
static struct curl_slist *set_credentials(CURL *handle, const struct exchange *exchange,
                                          ztfs_error *error)
{
    struct credentials credentials = {0};
    static const char unencoded[] = "Accept-Encoding: identity";
    buffer_put(&credentials.headers, unencoded, sizeof unencoded);
    if (exchange->form) /* a long one is sent without asking first */
        buffer_put(&credentials.headers, "Expect:", sizeof "Expect:");
    if (exchange->authorization)
        put_header(&credentials, "Authorization", "%s", exchange->authorization);
    int result =
        exchange->elsewhere ? 0 : source.service->authorize(&credentials, exchange->url, error);
    if (result == 0 && credentials.headers.failed)
        result = fail_memory(error);
    struct curl_slist *headers = NULL;
    for (size_t at = 0; result == 0 && at < credentials.headers.size;) {
        const char *header = (const char *)credentials.headers.data + at;
        struct curl_slist *longer = NULL;
        at += strlen(header) + 1;
        if (strpbrk(header, "\r\n"))
            result = fail(error, EINVAL, "the token or key has a line break in it");
        else if (!(longer = curl_slist_append(headers, header)))
            result = fail_memory(error);
        else
            headers = longer;
    }
    buffer_free(&credentials.headers);
    if (result) {
        curl_slist_free_all(headers);
        return NULL;
    }
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(handle, CURLOPT_USERNAME, credentials.user);
    curl_easy_setopt(handle, CURLOPT_PASSWORD, credentials.password);
    curl_easy_setopt(handle, CURLOPT_NETRC,
                     (long)(credentials.use_netrc ? CURL_NETRC_OPTIONAL : CURL_NETRC_IGNORED));
    return headers;
}

/* libcurl's detailed messages can quote a URL, so only its general ones are repeated. */
static int fail_transfer(struct exchange *exchange, CURLcode code, ztfs_error *error)
{
    AUTO_FREE char *origin = origin_of(exchange->url);
    const char *server = origin ? strstr(origin, "//") + 2 : "the server";
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        return fail(error, EPROTO,
                    "the certificate of %s is not trusted, has expired or is for another name; "
                    "SSL_CERT_FILE names the authorities to trust",
                    server);
    if (code == CURLE_SSL_CACERT_BADFILE)
        return fail(error, EINVAL, "cannot read the certificates in %s",
                    source.certificates ? source.certificates : "the system's store");
    exchange->transient = true;
    const char *cause =
        code == CURLE_OPERATION_TIMEDOUT ? "it stalled for too long" : curl_easy_strerror(code);
    if (exchange->reply.status)
        return fail(error, EIO, "the reply of %s broke off: %s", server, cause);
    return fail(error, UNREACHABLE, "the network is down, or %s does not answer: %s", server,
                cause);
}

static int perform(struct exchange *exchange, ztfs_error *error)
{
    CURL *handle = borrow_handle();
    if (!handle)
        return fail_memory(error);
    struct transfer transfer = {exchange, error, false, 0};
    set_options(handle, &transfer);
    struct curl_slist *headers = set_credentials(handle, exchange, error);
    exchange->reply.status = 0;
    exchange->body.size = 0;
    source.counters->requests += headers != NULL;
    CURLcode code = headers ? curl_easy_perform(handle) : CURLE_OK;
    return_handle(handle);
    if (!headers)
        return -1;
    curl_slist_free_all(headers);
    if (code != CURLE_OK && !transfer.outcome)
        return fail_transfer(exchange, code, error);
    judge(&transfer);
    if (exchange->body.failed)
        return fail_memory(error);
    return transfer.outcome < 0 ? -1 : 0;
}

/* ---- Redirects and refusals ---------------------------------------------------------------- */

/* No text of the server's is repeated: some quote the request, with its credentials. */
static int fail_refused(struct exchange *exchange, ztfs_error *error)
{
    unsigned status = exchange->reply.status;
    exchange->transient = status == 408 || status == 429 || (status >= 500 && status != 501);
    if (status == 404 || status == 410)
        ztfs_error_set(error, ENOENT, "the server has no such file (HTTP %u)", status);
    else if (status == 401)
        ztfs_error_set(error, EACCES, "the credentials are missing or wrong (HTTP 401)");
    else if (status == 403)
        ztfs_error_set(error, EACCES, "access is denied, or the link has expired (HTTP 403)");
    else if (status == 429)
        ztfs_error_set(error, EBUSY, "the server's rate limit is used up (HTTP 429)");
    else if (exchange->transient)
        ztfs_error_set(error, UNREACHABLE, "the server is failing or overloaded (HTTP %u)", status);
    else
        ztfs_error_set(error, EPROTO, "the server refused the request (HTTP %u)", status);
    if (!exchange->elsewhere && !exchange->transient && source.service->explain)
        source.service->explain(&exchange->reply, buffer_bytes(&exchange->body), error);
    return -1;
}

/* Takes `url` over. */
static int go_to(struct exchange *exchange, char *url, ztfs_error *error)
{
    AUTO_FREE char *origin = url ? origin_of(url) : NULL;
    bool was_secure = exchange->url && strncasecmp(exchange->url, "https:", 6) == 0;
    free(exchange->url);
    exchange->url = url;
    if (!origin)
        return fail(error, EPROTO, "the server points to something that is no HTTP or HTTPS URL");
    if (was_secure && !bytes_start_with(bytes_of(origin), "https:"))
        return fail(error, EPROTO, "the server redirects from HTTPS to plain HTTP");
    exchange->elsewhere = exchange->for_key || strcasecmp(origin, source.origin) != 0;
    return 0;
}

int http_try(struct exchange *exchange, const char *url, ztfs_error *error)
{
    exchange->transient = false;
    exchange->reply.status = 0;
    if (source.forbidden)
        return fail(error, UNREACHABLE, "it is not in the cache, and %s", source.forbidden);
    char *first = url ? strdup(url) : NULL;
    if (!first)
        return fail_memory(error);
    free(exchange->url);
    exchange->url = NULL;
    if (go_to(exchange, first, error))
        return -1;
    for (unsigned redirects = 0; redirects <= REDIRECTS_MAX; redirects++) {
        const struct reply *reply = &exchange->reply;
        if (perform(exchange, error))
            return -1;
        if (succeeded(reply))
            return 0;
        /* S3 names the right region, for which the request must be signed anew. */
        if (reply->status / 100 != 3 || !*reply->location || exchange->for_key ||
            (*reply->region && source.service == &s3_service))
            return fail_refused(exchange, error);
        if (go_to(exchange, resolve(exchange->url, reply->location), error))
            return -1;
        if (exchange->elsewhere && exchange->stop_elsewhere)
            return 0;
    }
    return fail(error, ELOOP, "the server redirects more than %d times", REDIRECTS_MAX);
}

void exchange_free(struct exchange *exchange)
{
    buffer_free(&exchange->body);
    free(exchange->url);
}

/* ---- Retries ------------------------------------------------------------------------------- */

bool http_pause(struct patience *patience, const struct exchange *exchange, ztfs_error *error)
{
    double now = seconds_now(), asked = exchange->reply.status ? exchange->reply.pause : 0;
    if (patience->failures++ == 0)
        patience->since = now;
    double spent = now - patience->since;
    if (!exchange->transient)
        return false;
    if (asked > 0 && spent + asked > PAUSES_MAX) {
        ztfs_error cause = *error;
        ztfs_error_set(error, cause.code, "%s; try again in %.0f seconds", cause.message, asked);
        return false;
    }
    if (patience->failures > RETRIES_MAX || (asked == 0 && spent > 2.0 * source.timeout))
        return false;
    /* Connections that failed together should not all come back together. */
    double jitter = 0.75 + 0.5 * (double)((uint64_t)(now * 1e9) % 1009) / 1009;
    double pause = asked + FIRST_PAUSE * (1 << (patience->failures - 1)) * jitter;
    source.counters->retries++;
    time_t whole = (time_t)pause;
    nanosleep(&(struct timespec){whole, (long)((pause - (double)whole) * 1e9)}, NULL);
    return true;
}

int http_get(struct exchange *exchange, const char *url, ztfs_error *error)
{
    struct patience patience = {0};
    while (http_try(exchange, url, error)) {
        bool silent_again = exchange->reply.status == 0 && patience.failures > 0;
        if (silent_again || !http_pause(&patience, exchange, error))
            return -1;
    }
    return 0;
}
