/* Secrets lie in a radix tree, so that a search costs the same for one as for thousands. */
#include "common/base/mask.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

/* A shorter secret counts only where a word such as "password" stands at most NAME_REACH bytes before it. */
#define WORD_LENGTH 4
#define NAME_REACH 32

struct node {
    const char *text;
    size_t length;
    struct node *child, *sibling;
    bool ends_secret;
};

static struct node *roots[UCHAR_MAX + 1];
static struct value *secrets; /* as keys */

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte);
}

static bool starts_with(const char *text, size_t length, const char *word)
{
    return length > 0 && tolower((unsigned char)*text) == *word && length >= strlen(word) &&
           strncasecmp(text, word, strlen(word)) == 0;
}

static size_t match_any(const char *text, size_t length, const char *const *words)
{
    for (; *words; words++) {
        if (starts_with(text, length, *words))
            return strlen(*words);
    }
    return 0;
}

bool mask_names_secret(const char *text, size_t length)
{
    static const char *const lookalikes[] = { "bypass",    "compass",   "fastcgi_pass",   "uwsgi_pass",
                                              "scgi_pass", "grpc_pass", "memcached_pass", "server_tokens",
                                              "secretary", "tokenizer", "passwordless",   NULL };
    static const char *const names[] = { "password",    "passwd",      "passphrase",  "secret",  "token",
                                         "credential",  "privatekey",  "private_key", "privkey", "priv_key",
                                         "private-key", "private key", "private.key", "apikey",  "api_key",
                                         "api-key",     NULL };
    static const char *const endings[] = { "pass", "pwd", "pw", "psk", NULL };
    for (size_t at = 0; at < length; at++) {
        at += match_any(text + at, length - at, lookalikes);
        size_t end = at + match_any(text + at, length - at, endings);
        if (match_any(text + at, length - at, names) ||
            (end > at && (end == length || !isalpha((unsigned char)text[end]))))
            return true;
    }
    return false;
}

bool mask_is_ordinary(const char *text, size_t length)
{
    static const char *const words[] = { "true",     "false",  "none",  "null",     "enabled", "disabled",
                                         "password", "secret", "token", "required", "default", NULL };
    /* `passwd` is also a package, and a database in nsswitch.conf. */
    static const char *const of_passwd[] = { "installed", "latest", "files",   "systemd",
                                             "compat",    "ldap",   "winbind", NULL };
    return length < WORD_LENGTH || match_any(text, length, words) == length ||
           match_any(text, length, of_passwd) == length;
}

void mask_add_form(const char *text, size_t length)
{
    struct node **place = &roots[(unsigned char)*text];
    for (;;) {
        while (*place && *(*place)->text != *text)
            place = &(*place)->sibling;
        if (!*place) {
            *place = ARENA_NEW(secrets->arena, struct node);
            **place = (struct node){ .text = arena_copy(secrets->arena, text, length), .length = length };
        }
        struct node *node = *place;
        size_t shared = 0;
        while (shared < node->length && shared < length && node->text[shared] == text[shared])
            shared++;
        if (shared < node->length) {
            struct node *rest = ARENA_NEW(secrets->arena, struct node);
            *rest = (struct node){ node->text + shared, node->length - shared, node->child, NULL, node->ends_secret };
            *node = (struct node){ node->text, shared, rest, node->sibling, false };
        }
        text += shared;
        length -= shared;
        if (length == 0) {
            node->ends_secret = true;
            return;
        }
        place = &node->child;
    }
}

bool mask_remember(const char *secret, size_t length)
{
    if (length == 0 || dict_get_n(secrets, secret, length))
        return false;
    if (!secrets)
        secrets = dict_new(arena_new());
    dict_put(secrets, value_string_n(secrets->arena, secret, length), value_null());
    return true;
}

struct value *mask_secrets(void)
{
    return secrets;
}

/* YAML folds a long string at a space. Gives the length of such a fold, with the mark of a diff's line, or 0. */
static size_t fold_length(const char *text, size_t length)
{
    bool is_escaped = *text == '\\';
    size_t at = is_escaped;
    if (at + 2 >= length || text[at++] != '\n')
        return 0;
    at += text[at] == '+' || text[at] == '-';
    if (text[at] != ' ')
        return 0;
    while (at < length && text[at] == ' ')
        at++;
    if (is_escaped && starts_with(text + at, length - at, "\\ "))
        return at + 2;
    return at;
}

static bool follows_name(const char *text, size_t start)
{
    size_t from = start;
    while (from > 0 && start - from < NAME_REACH && text[from - 1] != '\n')
        from--;
    return mask_names_secret(text + from, start - from);
}

static bool counts_here(const struct mask_search *search, size_t start, size_t end)
{
    const char *text = search->text;
    bool is_ordinary = mask_is_ordinary(text + start, end - start);
    if (!is_ordinary && end - start >= MASK_DISTINCT_LENGTH)
        return true;
    if ((start > 0 && is_word_byte(text[start - 1])) || (end < search->length && is_word_byte(text[end])))
        return false;
    return !is_ordinary || (is_word_byte(text[start]) && follows_name(text, start));
}

/* Where the longest secret that begins at `start` ends, or 0. */
static size_t longest_at(const struct mask_search *search, size_t start)
{
    const struct node *node = roots[(unsigned char)search->text[start]];
    size_t end = 0;
    size_t at = start;
    size_t matched = 0;
    while (node && at < search->length) {
        size_t fold = fold_length(search->text + at, search->length - at);
        char byte = search->text[at];
        if (fold > 0)
            byte = ' ';
        while (matched == 0 && node && *node->text != byte)
            node = node->sibling;
        if (!node || node->text[matched] != byte)
            return end;
        at += fold > 0 ? fold : 1;
        if (++matched < node->length)
            continue;
        if (node->ends_secret && counts_here(search, start, at))
            end = at;
        node = node->child;
        matched = 0;
    }
    return node && search->is_cut ? at : end;
}

bool mask_next(struct mask_search *search)
{
    for (size_t start = search->end; secrets && start < search->length; start++) {
        size_t end = longest_at(search, start);
        if (end == 0)
            continue;
        /* Another secret may begin within this one, and reach further. */
        for (size_t inner = start + 1; inner < end; inner++) {
            size_t further = longest_at(search, inner);
            if (further > end) {
                inner = end - 1;
                end = further;
            }
        }
        search->start = start;
        search->end = end;
        return true;
    }
    return false;
}
