#include "replies.h"

#include "buffer.h"

#include <ctype.h>
#include <expat.h>
#include <stdio.h>

bool is_hex(const char *text, size_t digits)
{
    return text && strspn(text, "0123456789abcdef") == digits && !text[digits];
}

bool is_git_id(const char *text)
{
    return is_hex(text, 40) || is_hex(text, 64);
}

void percent_decode(char *text)
{
    char *out = text;
    for (; *text; text++) {
        bool escape =
            *text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        long byte = escape ? strtol((char[]){text[1], text[2], '\0'}, NULL, 16) : 0;
        *out++ = byte ? (char)byte : *text;
        text += byte ? 2 : 0;
    }
    *out = '\0';
}

/* Takes digits from the start of `*text`. No size of a file has more than 18. */
static uint64_t take_number(const char **text)
{
    size_t digits = strspn(*text, "0123456789");
    uint64_t number = digits > 0 && digits <= 18 ? strtoull(*text, NULL, 10) : UNSTATED;
    *text += digits;
    return number;
}

static uint64_t number_in(const char *text)
{
    uint64_t number = take_number(&text);
    return *text ? UNSTATED : number;
}

static void keep(char *field, size_t size, const char *text)
{
    size_t length = strlen(text) < size ? strlen(text) : 0;
    *(char *)mempcpy(field, text, length) = '\0';
}

/* Only a plain word is repeated to the user or put in a host's name. */
static void keep_word(char field[FIELD_SIZE], const char *text)
{
    const char *end = text;
    while (isalnum((unsigned char)*end) || *end == '-')
        end++;
    keep(field, FIELD_SIZE, *end ? "" : text);
}

/* ---- Heads --------------------------------------------------------------------------------- */

/* "bytes 0-99/1234", with a star in place of the range if none could be given. */
static void take_range(struct reply *reply, const char *value)
{
    reply->first = reply->last = reply->total = UNSTATED;
    if (strncasecmp(value, "bytes ", 6) != 0)
        return;
    value += 6;
    if (*value == '*') {
        value++;
    } else {
        reply->first = take_number(&value);
        if (*value == '-') {
            value++;
            reply->last = take_number(&value);
        }
    }
    if (*value == '/')
        reply->total = number_in(value + 1);
}

/* <URL>; rel="next", among others. */
static void take_links(struct reply *reply, char *value)
{
    for (char *url = strchr(value, '<'), *following; url; url = following) {
        char *end = strchr(++url, '>');
        if (!end)
            return;
        *end++ = '\0';
        if ((following = strchr(end, '<')))
            *following = '\0';
        if (strcasestr(end, "rel=\"next\"") || strcasestr(end, "rel=next"))
            keep(reply->next_page, sizeof reply->next_page, url);
    }
}

static void take_pause(struct reply *reply, const char *digits)
{
    uint64_t seconds = take_number(&digits);
    if (seconds != UNSTATED)
        reply->pause = max_u64(reply->pause, seconds);
}

/* Some S3 stores keep the "aws-chunked" of an upload, and repeat it with the plain bytes. */
static bool names_compression(char *codings)
{
    for (char *coding; (coding = strsep(&codings, ", \t"));)
        if (*coding && strcasecmp(coding, "identity") != 0 &&
            strcasecmp(coding, "aws-chunked") != 0)
            return true;
    return false;
}

static void take_field(struct reply *reply, const char *name, char *value)
{
    if (strcasecmp(name, "Content-Length") == 0)
        reply->length = number_in(value);
    else if (strcasecmp(name, "Content-Range") == 0)
        take_range(reply, value);
    else if (strcasecmp(name, "Content-Encoding") == 0)
        reply->is_encoded |= names_compression(value);
    else if (strcasecmp(name, "Content-Type") == 0)
        reply->is_html = strncasecmp(value, "text/html", 9) == 0;
    else if (strcasecmp(name, "ETag") == 0)
        keep(reply->etag, sizeof reply->etag, value);
    else if (strcasecmp(name, "Last-Modified") == 0)
        keep(reply->modified, sizeof reply->modified, value);
    else if (strcasecmp(name, "Location") == 0)
        keep(reply->location, sizeof reply->location, value);
    else if (strcasecmp(name, "Link") == 0)
        take_links(reply, value);
    else if (strcasecmp(name, "Retry-After") == 0)
        take_pause(reply, value);
    else if (strcasecmp(name, "RateLimit") == 0 && reply->status == 429 && strstr(value, ";t="))
        take_pause(reply, strstr(value, ";t=") + 3);
    else if (strcasecmp(name, "X-Error-Code") == 0)
        keep_word(reply->error_code, value);
    else if (strcasecmp(name, "X-Amz-Bucket-Region") == 0)
        keep_word(reply->region, value);
}

void reply_take_line(struct reply *reply, ztfs_bytes line)
{
    char text[URL_SIZE + FIELD_SIZE];
    while (line.size > 0 && isspace(line.data[line.size - 1]))
        line.size--;
    if (line.size == 0 || line.size >= sizeof text)
        return;
    memcpy(text, line.data, line.size);
    text[line.size] = '\0';
    if (bytes_start_with(line, "HTTP/")) {
        const char *status = text + strcspn(text, " ");
        status += strspn(status, " ");
        *reply = (struct reply){.status = min_u64(take_number(&status), 999)};
        reply->length = reply->first = reply->last = reply->total = UNSTATED;
        return;
    }
    char *value = strchr(text, ':');
    if (!value)
        return;
    *value++ = '\0';
    take_field(reply, text, value + strspn(value, " \t"));
}

const char *reply_version(char out[VERSION_SIZE], const struct reply *reply)
{
    const char *etag = utf8_valid(bytes_of(reply->etag)) ? reply->etag : "";
    const char *modified = utf8_valid(bytes_of(reply->modified)) ? reply->modified : "";
    if (*etag && strncasecmp(etag, "W/", 2) != 0)
        modified = "";
    else if (!*modified)
        etag = "";
    snprintf(out, VERSION_SIZE, "%s%s", etag, modified);
    return out;
}

/* S3's listings and replies need not agree on the quotes. */
static ztfs_bytes unquoted(const char *version)
{
    ztfs_bytes bytes = bytes_of(version);
    bool quoted = bytes.size >= 2 && *version == '"' && version[bytes.size - 1] == '"';
    return quoted ? (ztfs_bytes){bytes.data + 1, bytes.size - 2} : bytes;
}

bool is_same_version(const char *a, const char *b)
{
    return bytes_equal(unquoted(a), unquoted(b));
}

/* ---- Listings ------------------------------------------------------------------------------ */

/* Takes the record over. What could not be a file of that folder on a disk is passed over. */
static void add_record(json_t *listing, const char *folder, const char *path, json_t *record)
{
    const char *name = bytes_start_with(bytes_of(path), folder) ? path + strlen(folder) : "";
    if (*name && strlen(name) <= NAME_MAX && !strchr(name, '/') && strcmp(name, ".") != 0 &&
        strcmp(name, "..") != 0)
        json_object_set(listing, name, record);
    json_decref(record);
}

static json_t *folder_record(void)
{
    return json_pack("{s:b}", "folder", true);
}

static bool add_hub_entry(json_t *listing, const char *folder, json_t *entry)
{
    const char *type, *path, *oid = "";
    json_int_t size = -1;
    json_t *large = NULL;
    if (json_unpack(entry, "{s:s, s:s, s?I, s?s, s?o}", "type", &type, "path", &path, "size", &size,
                    "oid", &oid, "lfs", &large))
        return false;
    if (strcmp(type, "directory") == 0) {
        add_record(listing, folder, path, folder_record());
        return true;
    }
    const char *sha256 = NULL;
    if (json_is_object(large) && json_unpack(large, "{s:I, s?s}", "size", &size, "oid", &sha256))
        return false;
    /* Those who may not read a gated model get stars in place of digests. */
    sha256 = is_hex(sha256, 64) ? sha256 : NULL;
    const char *version = sha256 ? sha256 : is_git_id(oid) ? oid : "";
    if (size >= 0)
        add_record(listing, folder, path,
                   json_pack("{s:I, s:s, s:s*, s:b}", "size", size, "version", version, "sha256",
                             sha256, "redirects", json_is_object(large)));
    return size >= 0;
}

int listing_add_hub_page(json_t *listing, const char *folder, ztfs_bytes page, ztfs_error *error)
{
    json_t *entries = json_loadb((const char *)page.data, page.size, 0, NULL);
    bool sound = json_is_array(entries);
    for (size_t i = 0; sound && i < json_array_size(entries); i++)
        sound = add_hub_entry(listing, folder, json_array_get(entries, i));
    json_decref(entries);
    return sound ? 0 : fail(error, EPROTO, "the reply is not the Hub's listing of a folder");
}

/* S3's documents are shallow, and each element that matters has a name of its own. */
struct s3_document {
    XML_Parser parser;
    struct buffer text;
    json_t *listing, *leaves; /* one of them is NULL */
    const char *folder;
    char key[PATH_MAX], prefix[PATH_MAX], etag[FIELD_SIZE], next[PATH_MAX];
    uint64_t size;
    bool is_listing, truncated, malformed;
};

static void start_element(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    struct s3_document *document = context;
    document->text.size = 0;
    document->is_listing |= strcmp(name, "ListBucketResult") == 0;
    if (strcmp(name, "Contents") == 0) {
        *document->key = *document->etag = '\0';
        document->size = UNSTATED;
    }
}

static void take_text(void *context, const char *text, int length)
{
    buffer_put(&((struct s3_document *)context)->text, text, length);
}

static void end_element(void *context, const char *name)
{
    struct s3_document *document = context;
    buffer_put(&document->text, "", 1);
    const char *text = document->text.failed ? "" : (const char *)document->text.data;
    if (document->leaves) {
        json_object_set_new(document->leaves, name, json_string(text));
    } else if (strcmp(name, "Key") == 0) {
        keep(document->key, sizeof document->key, text);
    } else if (strcmp(name, "Prefix") == 0) {
        keep(document->prefix, sizeof document->prefix, text);
    } else if (strcmp(name, "ETag") == 0) {
        keep(document->etag, sizeof document->etag, text);
    } else if (strcmp(name, "Size") == 0) {
        document->size = number_in(text);
    } else if (strcmp(name, "NextContinuationToken") == 0) {
        keep(document->next, sizeof document->next, text);
    } else if (strcmp(name, "IsTruncated") == 0) {
        document->truncated = strcmp(text, "true") == 0;
    } else if (strcmp(name, "Contents") == 0) {
        document->malformed |= document->size == UNSTATED;
        if (!document->malformed)
            add_record(document->listing, document->folder, document->key,
                       json_pack("{s:I, s:s}", "size", (json_int_t)document->size, "version",
                                 document->etag));
    } else if (strcmp(name, "CommonPrefixes") == 0 && text_ends_with(document->prefix, "/")) {
        *strrchr(document->prefix, '/') = '\0';
        add_record(document->listing, document->folder, document->prefix, folder_record());
    }
    document->text.size = 0;
}

/* Without a document type there are no entities, which could grow without bound. */
static void refuse_doctype(void *context, const char *name, const char *system, const char *public,
                           int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    XML_StopParser(((struct s3_document *)context)->parser, false);
}

static bool parse_s3(struct s3_document *document, ztfs_bytes xml)
{
    XML_Parser parser = document->parser = xml.size <= INT_MAX ? XML_ParserCreate(NULL) : NULL;
    if (!parser)
        return false;
    XML_SetUserData(parser, document);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, take_text);
    XML_SetStartDoctypeDeclHandler(parser, refuse_doctype);
    bool parsed = XML_Parse(parser, (const char *)xml.data, xml.size, true) == XML_STATUS_OK &&
                  !document->text.failed && !document->malformed;
    XML_ParserFree(parser);
    buffer_free(&document->text);
    return parsed;
}

int listing_add_s3_page(json_t *listing, char **next, const char *folder, ztfs_bytes page,
                        ztfs_error *error)
{
    struct s3_document document = {.listing = listing, .folder = folder};
    *next = NULL;
    if (!parse_s3(&document, page) || !document.is_listing ||
        (document.truncated && !*document.next))
        return fail(error, EPROTO, "the reply is not S3's listing of a folder");
    return document.truncated && !(*next = strdup(document.next)) ? fail_memory(error) : 0;
}

json_t *xml_leaves(ztfs_bytes xml)
{
    json_auto_t *leaves = json_object();
    return leaves && parse_s3(&(struct s3_document){.leaves = leaves}, xml) ? json_incref(leaves)
                                                                            : NULL;
}

void xml_word(char out[FIELD_SIZE], ztfs_bytes xml, const char *name)
{
    json_auto_t *leaves = xml_leaves(xml);
    const char *text = json_string_value(json_object_get(leaves, name));
    keep_word(out, text ? text : "");
}

bool parse_time(time_t *out, const char *text)
{
    struct tm fields = {0};
    const char *zone = strptime(text, "%Y-%m-%dT%H:%M:%S", &fields);
    if (zone)
        zone += strspn(zone, ".0123456789");
    if (!zone || (*zone && !strptime(zone, "%z", &fields)))
        return false;
    long offset = fields.tm_gmtoff;
    *out = timegm(&fields) - offset;
    return true;
}

void listing_add_links(json_t *listing, ztfs_bytes page)
{
    static const char opening[] = "href=\"";
    if (page.size == 0)
        return;
    const uint8_t *at = page.data, *end = page.data + page.size, *quote;
    while ((at = memmem(at, end - at, opening, strlen(opening))) &&
           (at += strlen(opening), quote = memchr(at, '"', end - at))) {
        char link[3 * NAME_MAX + sizeof ".//"];
        int length = (int)min_u64(quote - at, sizeof link - 1);
        snprintf(link, sizeof link, "%.*s", length, (const char *)at);
        char *name = link + (bytes_start_with(bytes_of(link), "./") ? 2 : 0);
        at = quote;
        if (strpbrk(name, "?#:"))
            continue;
        bool is_folder = text_ends_with(name, "/");
        name[strlen(name) - is_folder] = '\0';
        percent_decode(name);
        add_record(listing, "", name, is_folder ? folder_record() : json_object());
    }
}
