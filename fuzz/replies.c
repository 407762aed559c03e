/* What servers send: heads, listings and errors. No listing holds a name that could be a path. */
#include "fetch/replies.h"
#include "harness.h"

static void require_sound(json_t *listing)
{
    for (void *at = json_object_iter(listing); at; at = json_object_iter_next(listing, at)) {
        const char *name = json_object_iter_key(at);
        fuzz_require(*name && !strchr(name, '/') && strcmp(name, "..") != 0 &&
                     strlen(name) <= NAME_MAX);
        fuzz_require(json_integer_value(json_object_get(json_object_iter_value(at), "size")) >= 0);
    }
    json_object_clear(listing);
}

static void read_head(ztfs_bytes rest)
{
    struct reply reply = {0};
    while (rest.size > 0) {
        const uint8_t *end = memchr(rest.data, '\n', rest.size);
        size_t length = end ? (size_t)(end + 1 - rest.data) : rest.size;
        reply_take_line(&reply, (ztfs_bytes){rest.data, length});
        rest = (ztfs_bytes){rest.data + length, rest.size - length};
    }
    fuzz_require(reply.total == UNSTATED || reply.total <= INT64_MAX);
    fuzz_require(!strpbrk(reply.region, "/.:@") &&
                 utf8_valid(bytes_of(reply_version((char[VERSION_SIZE]){0}, &reply))));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ztfs_bytes input = {data, size};
    read_head(input);

    ztfs_error error;
    json_t *listing = json_object();
    listing_add_hub_page(listing, "d/", input, &error);
    require_sound(listing);
    AUTO_FREE char *next = NULL;
    listing_add_s3_page(listing, &next, "d/", input, &error);
    require_sound(listing);
    listing_add_links(listing, input);
    require_sound(listing);
    json_decref(listing);

    char code[FIELD_SIZE];
    xml_word(code, input, "Region");
    fuzz_require(!strpbrk(code, "/.:@"));
    AUTO_FREE char *text = strndup((const char *)data, size);
    parse_time(&(time_t){0}, text);
    hide_url_secrets(text);
    percent_decode(text);
    return 0;
}
