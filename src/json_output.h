/*
 * JSON on standard output. It is printed as it goes, because a tree of a million tensors would be
 * large and jansson has no unsigned 64-bit integers.
 */
#pragma once

/* All ASCII, and so safe anywhere. A byte of a path that is not UTF-8 becomes U+FFFD. */
void print_json_string(const char *text);

/* Prints nothing for NULL. */
void print_json_member(const char *before, const char *key, const char *text);
