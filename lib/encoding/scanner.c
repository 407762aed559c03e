#include "scanner.h"

#include <utf8proc.h>

static const char out_of_memory[] = "out of memory";

static void set_fault(struct scanner *scanner, const char *fault)
{
    if (!scanner->fault)
        scanner->fault = fault;
}

/* The byte at the cursor; 0, which JSON has nowhere, at the end and after a fault. */
static uint8_t current(const struct scanner *scanner)
{
    const struct cursor *cursor = &scanner->cursor;
    return !scanner->fault && cursor->position < cursor->size ? cursor->data[cursor->position] : 0;
}

static bool take(struct scanner *scanner, char c)
{
    bool there = current(scanner) == (uint8_t)c;
    scanner->cursor.position += there;
    return there;
}

char scanner_peek(struct scanner *scanner)
{
    uint8_t c;
    while ((c = current(scanner)) == ' ' || c == '\n' || c == '\r' || c == '\t')
        scanner->cursor.position++;
    return (char)c;
}

static bool take_token(struct scanner *scanner, char c)
{
    scanner_peek(scanner);
    return take(scanner, c);
}

static void expect(struct scanner *scanner, char c, const char *fault)
{
    if (!take_token(scanner, c))
        set_fault(scanner, fault);
}

struct scanner scanner_over(ztfs_bytes file, uint64_t offset, uint64_t length)
{
    return (struct scanner){
        .cursor = {.data = file.data, .size = offset + length, .position = offset}};
}

bool json_starts_object(ztfs_bytes text)
{
    struct scanner scanner = scanner_over(text, 0, min_u64(text.size, ZTFS_MAX_HEADER));
    return scanner_peek(&scanner) == '{';
}

ztfs_bytes without_bom(ztfs_bytes text)
{
    return bytes_start_with(text, "\xef\xbb\xbf") ? (ztfs_bytes){text.data + 3, text.size - 3}
                                                  : text;
}

/* ---- Objects and arrays -------------------------------------------------------------------- */

void scanner_open_object(struct scanner *scanner)
{
    expect(scanner, '{', "expected an object");
    scanner->at_first = true;
}

void scanner_open_array(struct scanner *scanner)
{
    expect(scanner, '[', "expected an array");
    scanner->at_first = true;
}

static bool next_item(struct scanner *scanner, char closing)
{
    bool first = scanner->at_first;
    scanner->at_first = false;
    if (take_token(scanner, closing))
        return false;
    if (!first)
        expect(scanner, ',', "expected a comma or a closing bracket");
    return !scanner->fault;
}

bool scanner_element(struct scanner *scanner)
{
    return next_item(scanner, ']');
}

bool scanner_member(struct scanner *scanner, ztfs_bytes *key, struct buffer *scratch)
{
    if (!next_item(scanner, '}'))
        return false;
    *key = scanner_string(scanner, scratch);
    expect(scanner, ':', "expected a colon");
    return !scanner->fault;
}

/* ---- Strings ------------------------------------------------------------------------------- */

/* Characters up to the next quote, backslash or control character. */
static ztfs_bytes take_plain_run(struct scanner *scanner)
{
    struct cursor *cursor = &scanner->cursor;
    const uint8_t *start = cursor->data + cursor->position;
    size_t left = scanner->fault ? 0 : cursor_left(cursor);
    size_t length = 0;
    uint8_t seen = 0;
    for (uint8_t c; length < left && (c = start[length]) >= ' ' && c != '"' && c != '\\'; length++)
        seen |= c;
    if (seen >= 0x80 && !utf8_valid((ztfs_bytes){start, length}))
        set_fault(scanner, "a string is not valid UTF-8");
    return cursor_take(cursor, scanner->fault ? 0 : length);
}

static int32_t take_code_unit(struct scanner *scanner)
{
    int32_t unit = 0;
    for (int i = 0; i < 4; i++) {
        uint8_t c = current(scanner);
        uint8_t lower = c | 0x20;
        if (c >= '0' && c <= '9') {
            unit = unit << 4 | (c - '0');
        } else if (lower >= 'a' && lower <= 'f') {
            unit = unit << 4 | (lower - 'a' + 10);
        } else {
            set_fault(scanner, "expected four hexadecimal digits");
            return 0;
        }
        scanner->cursor.position++;
    }
    return unit;
}

/* What follows a backslash. */
static int32_t take_escape(struct scanner *scanner)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    for (size_t i = 0; letters[i]; i++)
        if (take(scanner, letters[i]))
            return (uint8_t)meanings[i];
    if (!take(scanner, 'u'))
        set_fault(scanner, "an unknown escape");
    int32_t high = take_code_unit(scanner);
    if (high < 0xd800 || high > 0xdfff)
        return high;
    int32_t low = take(scanner, '\\') && take(scanner, 'u') ? take_code_unit(scanner) : 0;
    if (high < 0xdc00 && low >= 0xdc00 && low <= 0xdfff)
        return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
    set_fault(scanner, "half of a surrogate pair");
    return 0;
}

ztfs_bytes scanner_string(struct scanner *scanner, struct buffer *scratch)
{
    expect(scanner, '"', "expected a string");
    ztfs_bytes run = take_plain_run(scanner);
    if (take(scanner, '"'))
        return run;

    scratch->size = 0;
    buffer_put(scratch, run.data, run.size);
    while (take(scanner, '\\')) {
        uint8_t encoded[4];
        buffer_put(scratch, encoded, utf8proc_encode_char(take_escape(scanner), encoded));
        run = take_plain_run(scanner);
        buffer_put(scratch, run.data, run.size);
    }
    if (!take(scanner, '"'))
        set_fault(scanner, "a control character in a string");
    if (scratch->failed)
        set_fault(scanner, out_of_memory);
    return scanner->fault ? bytes_of("") : buffer_bytes(scratch);
}

/* ---- Other values -------------------------------------------------------------------------- */

static bool at_digit(const struct scanner *scanner)
{
    return current(scanner) >= '0' && current(scanner) <= '9';
}

uint64_t scanner_uint(struct scanner *scanner)
{
    static const char not_whole[] = "expected a whole number that is not negative";
    uint64_t value = 0;
    scanner_peek(scanner);
    if (!at_digit(scanner))
        set_fault(scanner, not_whole);
    if (!take(scanner, '0'))
        for (; at_digit(scanner); scanner->cursor.position++)
            if (!checked_mul(&value, value, 10) ||
                !checked_add(&value, value, current(scanner) - '0'))
                set_fault(scanner, "a number overflows 64 bits");
    if (current(scanner) == '.' || (current(scanner) | 0x20) == 'e')
        set_fault(scanner, not_whole);
    return scanner->fault ? 0 : value;
}

static void skip_digits(struct scanner *scanner)
{
    if (!at_digit(scanner))
        set_fault(scanner, "expected a value");
    while (at_digit(scanner))
        scanner->cursor.position++;
}

static void skip_number(struct scanner *scanner)
{
    take(scanner, '-');
    if (!take(scanner, '0'))
        skip_digits(scanner);
    if (take(scanner, '.'))
        skip_digits(scanner);
    if (take(scanner, 'e') || take(scanner, 'E')) {
        if (!take(scanner, '+'))
            take(scanner, '-');
        skip_digits(scanner);
    }
}

static void skip_word(struct scanner *scanner, const char *word)
{
    for (; *word; word++)
        if (!take(scanner, *word))
            set_fault(scanner, "expected a value");
}

static void skip_value(struct scanner *scanner, struct buffer *scratch, unsigned depth)
{
    ztfs_bytes key;
    char first = scanner_peek(scanner);
    if ((first == '{' || first == '[') && depth == JSON_MAX_DEPTH) {
        set_fault(scanner, "nested too deeply");
    } else if (first == '{') {
        for (scanner_open_object(scanner); scanner_member(scanner, &key, scratch);)
            skip_value(scanner, scratch, depth + 1);
    } else if (first == '[') {
        for (scanner_open_array(scanner); scanner_element(scanner);)
            skip_value(scanner, scratch, depth + 1);
    } else if (first == '"') {
        scanner_string(scanner, scratch);
    } else if (first == 't' || first == 'f' || first == 'n') {
        skip_word(scanner, first == 't' ? "true" : first == 'f' ? "false" : "null");
    } else {
        skip_number(scanner);
    }
}

ztfs_bytes scanner_skip(struct scanner *scanner, struct buffer *scratch)
{
    scanner_peek(scanner);
    uint64_t start = scanner->cursor.position;
    skip_value(scanner, scratch, 0);
    return (ztfs_bytes){scanner->cursor.data + start,
                        scanner->fault ? 0 : scanner->cursor.position - start};
}

void scanner_end(struct scanner *scanner)
{
    scanner_peek(scanner);
    if (cursor_left(&scanner->cursor))
        set_fault(scanner, "more follows the end");
}

int scanner_check(const struct scanner *scanner, ztfs_error *error)
{
    if (!scanner->fault)
        return 0;
    if (scanner->fault == out_of_memory)
        return fail_memory(error);
    return fail(error, EINVAL, "bad JSON at byte %" PRIu64 ": %s", scanner->cursor.position,
                cursor_left(&scanner->cursor) ? scanner->fault : "it is truncated");
}
