/* How an overlay knows its source, whatever the source's files are called and wherever they are. */
#pragma once

#include "model/model.h"

/* A key of the overlay's root manifest. docs/writing.md defines its value. */
#define IDENTITY_KEY "ztfs.overlay"
#define IDENTITY_VERSION 1

/* Puts the value for a parsed model. Reads a bounded number of bytes, however large that is. */
int identity_put(struct buffer *out, const ztfs_model *source, ztfs_error *error);
