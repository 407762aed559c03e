#include "rules.h"

#include "fields.h"

int name_check(ztfs_bytes name, const char *what, ztfs_error *error)
{
    if (name.size == 0)
        return fail(error, EINVAL, "%s is empty", what);
    if (name.size > MAX_NAME_BYTES)
        return fail(error, EINVAL, "%s of %zu bytes is over the limit of %d: '%.*s...'", what,
                    name.size, MAX_NAME_BYTES, BYTES_ARG(name));
    if (memchr(name.data, 0, name.size))
        return fail(error, EINVAL, "%s holds a NUL, after '%.*s'", what, BYTES_ARG(name));
    if (!utf8_valid(name))
        return fail(error, EINVAL, "%s is not UTF-8: '%.*s'", what, BYTES_ARG(name));
    return 0;
}

int attributes_check(ztfs_bytes map, ztfs_error *error)
{
    if (map.size == 0)
        return 0;
    if (field_map(map, "attributes", error))
        return -1;
    ztfs_bytes key, value, name;
    for (struct cbor_items items = cbor_items(map); cbor_next_entry(&items, &key, &value);) {
        if (!cbor_text(key, &name))
            return fail(error, EINVAL, "an attribute's key is not text");
        if (name_check(name, "an attribute's key", error))
            return -1;
    }
    return 0;
}
