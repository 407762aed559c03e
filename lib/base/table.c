#include "table.h"

#define SHORT_LIST 4 /* so few entries need no buckets */

/* ---- SipHash-1-3. Faster hashes have collisions that hold for every seed. ------------------ */

static inline uint64_t rotate(uint64_t value, int bits)
{
    return value << bits | value >> (64 - bits);
}

static inline void sip_round(uint64_t v[4])
{
    v[0] += v[1];
    v[2] += v[3];
    v[1] = rotate(v[1], 13) ^ v[0];
    v[3] = rotate(v[3], 16) ^ v[2];
    v[0] = rotate(v[0], 32) + v[3];
    v[2] += v[1];
    v[1] = rotate(v[1], 17) ^ v[2];
    v[3] = rotate(v[3], 21) ^ v[0];
    v[2] = rotate(v[2], 32);
}

static inline void sip_absorb(uint64_t v[4], uint64_t word)
{
    v[3] ^= word;
    sip_round(v);
    v[0] ^= word;
}

static uint64_t hash_of(struct table_key key)
{
    uint64_t secret[2];
    memcpy(secret, process_secret(), PROCESS_SECRET_SIZE);
    uint64_t v[4] = {secret[0] ^ 0x736f6d6570736575, secret[1] ^ 0x646f72616e646f6d,
                     secret[0] ^ 0x6c7967656e657261, secret[1] ^ 0x7465646279746573};
    sip_absorb(v, key.number);
    size_t at = 0;
    for (uint64_t word; key.bytes.size - at >= sizeof word; at += sizeof word) {
        memcpy(&word, key.bytes.data + at, sizeof word);
        sip_absorb(v, word);
    }
    uint64_t last = (uint64_t)(sizeof key.number + key.bytes.size) << 56;
    for (int shift = 0; at < key.bytes.size; shift += 8)
        last |= (uint64_t)key.bytes.data[at++] << shift;
    sip_absorb(v, last);
    v[2] ^= 0xff;
    for (int i = 0; i < 3; i++)
        sip_round(v);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}

/* ---- The table ----------------------------------------------------------------------------- */

static struct table_link **bucket_of(struct table *table, uint64_t hash)
{
    return table->buckets ? &table->buckets[hash & table->mask] : &table->only_bucket;
}

static void push(struct table *table, struct table_link *link)
{
    struct table_link **bucket = bucket_of(table, link->hash);
    link->next = *bucket;
    *bucket = link;
}

static void grow(struct table *table)
{
    size_t count = max_u64(4 * (table->mask + 1), 32);
    struct table larger = {.count = table->count,
                           .mask = count - 1,
                           .buckets = calloc(count, sizeof(struct table_link *))};
    if (!larger.buckets)
        return;
    for (size_t i = 0; i <= table->mask; i++) {
        for (struct table_link *link = *bucket_of(table, i), *next; link; link = next) {
            next = link->next;
            push(&larger, link);
        }
    }
    free(table->buckets);
    *table = larger;
}

void *table_find(const struct table *table, struct table_key key)
{
    uint64_t hash = hash_of(key);
    for (struct table_link *link = *bucket_of((struct table *)table, hash); link; link = link->next)
        if (link->hash == hash && link->key.number == key.number &&
            bytes_equal(link->key.bytes, key.bytes))
            return link->entry;
    return NULL;
}

void table_add(struct table *table, struct table_link *link, struct table_key key, void *entry)
{
    if (++table->count > max_u64(table->mask, SHORT_LIST))
        grow(table);
    *link = (struct table_link){.key = key, .hash = hash_of(key), .entry = entry};
    push(table, link);
}

void table_remove(struct table *table, struct table_link *link)
{
    struct table_link **place = bucket_of(table, link->hash);
    while (*place != link)
        place = &(*place)->next;
    *place = link->next;
    table->count--;
}

void table_clear(struct table *table, void (*release)(void *entry))
{
    for (size_t i = 0; release && i <= table->mask; i++) {
        for (struct table_link *link = *bucket_of(table, i), *next; link; link = next) {
            next = link->next;
            release(link->entry);
        }
    }
    free(table->buckets);
    *table = (struct table){0};
}
