/* What the libFuzzer targets share. */
#pragma once

#include "util.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Ends the run as a find. */
#define fuzz_require(condition) ((condition) ? (void)0 : fuzz_fail(#condition))
_Noreturn void fuzz_fail(const char *what);

/* Writes a file in the run's own directory, and returns its path, which lasts until the next. */
const char *fuzz_write(const char *name, const void *data, size_t size);

/* Writes a small model for steps to work on, as fuzz_write() does. */
const char *fuzz_write_llama(void);

/* Opens a source, reads every part and checks what the library promises. Returns 0. */
int fuzz_open(const char *path, const struct open_options *options);

/* The same with the text of -o, which may be wrong. */
int fuzz_open_text(const char *path, const char *text);

/* fuzz_write() and fuzz_open(), allowing only `formats`. */
int fuzz_model(const uint8_t *data, size_t size, const char *name, const char *formats);
