/* Base64, on one line or in the lines of MIME. */
#pragma once

#include "common/base/buf.h"

#define BASE64_MIME_WIDTH 76

void base64_encode(struct buf *out, const void *bytes, size_t length);
/* Lines of BASE64_MIME_WIDTH characters, each with its newline. */
void base64_encode_lines(struct buf *out, const void *bytes, size_t length);

/* Passes over whitespace, and needs no padding. False when the text is not base64. */
bool base64_decode(struct buf *out, const char *text, size_t length);
