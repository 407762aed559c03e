/* Writing JSON. */
#pragma once

#include "buffer.h"

/* Puts a quoted string that is safe on a terminal. An invalid byte becomes U+FFFD. */
void json_put_text(struct buffer *out, ztfs_bytes text);
