/* UTF-8 text that may hold stray bytes. */
#pragma once

#include <locale.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/buf.h"

#define UTF8_REPLACEMENT 0xFFFDU

/*
 * Reads the character at text[*offset], which must be below `length`, and moves the offset past it. A byte that starts
 * no valid character comes back alone as U+DC80 to U+DCFF, and utf8_add turns that into the same byte again.
 */
uint32_t utf8_next(const char *text, size_t length, size_t *offset);
void utf8_add(struct buf *out, uint32_t character);

static inline bool utf8_is_stray_byte(uint32_t character)
{
    return character >= 0xDC80 && character <= 0xDCFF;
}

bool utf8_valid(const char *text, size_t length);
size_t utf8_count(const char *text, size_t length);
/* Adds `text` with U+FFFD for each stray byte. */
void utf8_add_repaired(struct buf *out, const char *text, size_t length);
/* 3 when the text starts with a byte order mark, else 0. */
size_t utf8_bom_length(const char *text, size_t length);

/* For iswalpha_l, towupper_l and their kin. Loaded on first use, so test for ASCII first. */
locale_t utf8_locale(void);
