/* Splits a template into text and the tokens of its tags, and applies whitespace control. */
#include "states/tree/jinja/syntax/lexer.h"

#include <ctype.h>
#include <limits.h>

#include "common/base/text.h"
#include "common/base/utf8.h"
#include "states/tree/jinja/python/str.h"

enum tag_kind {
    TAG_NONE,
    TAG_PRINT,
    TAG_LINE_STATEMENT,
    TAG_LINE_COMMENT,
    TAG_COMMENT,
    TAG_STATEMENT,
    TAG_KINDS,
};

struct tag {
    enum tag_kind kind;
    const char *start, *inside;
    char sign; /* '-', '+' or 0 */
};

struct lexer {
    struct arena *arena;
    const struct syntax *syntax;
    const char *openers[TAG_KINDS];
    bool may_open[UCHAR_MAX + 1];
    const char *start, *at, *end; /* a NUL stands at the end */
    unsigned line;
    struct buf tokens;
    struct syntax_error *error;
};

static bool fail(struct lexer *lexer, const char *text)
{
    *lexer->error = (struct syntax_error){ text, lexer->line };
    return false;
}

static void move_to(struct lexer *lexer, const char *place)
{
    for (; lexer->at < place; lexer->at++)
        lexer->line += *lexer->at == '\n';
}

static void emit(struct lexer *lexer, enum token_kind kind, const char *word, struct value *value)
{
    struct token token = { kind, lexer->line, word, value };
    buf_add(&lexer->tokens, &token, sizeof token);
}

static const char *skip_space(const struct lexer *lexer, const char *text)
{
    return text + str_leading_space(text, (size_t)(lexer->end - text));
}

static bool starts_line(const struct lexer *lexer, const char *place)
{
    return place == lexer->start || place[-1] == '\n';
}

static struct tag tag_at(const struct lexer *lexer, const char *place)
{
    struct tag tag = { .kind = TAG_NONE, .inside = place };
    for (enum tag_kind kind = TAG_PRINT; kind < TAG_KINDS; kind++) {
        const char *inside = NULL;
        if (lexer->openers[kind])
            inside = text_after(place, lexer->openers[kind]);
        if (!inside || inside <= tag.inside)
            continue;
        const char *start = place;
        bool takes_indent = kind == TAG_LINE_STATEMENT || kind == TAG_LINE_COMMENT;
        while (takes_indent && start > lexer->at && (start[-1] == ' ' || start[-1] == '\t'))
            start--;
        if (kind != TAG_LINE_STATEMENT || starts_line(lexer, start))
            tag = (struct tag){ kind, start, inside, 0 };
    }
    if (tag.kind != TAG_NONE && (*tag.inside == '-' || *tag.inside == '+'))
        tag.sign = *tag.inside++;
    return tag;
}

static struct tag next_tag(const struct lexer *lexer, const char *from)
{
    for (; from < lexer->end; from++) {
        if (!lexer->may_open[(unsigned char)*from])
            continue;
        struct tag tag = tag_at(lexer, from);
        if (tag.kind != TAG_NONE)
            return tag;
    }
    return (struct tag){ TAG_NONE, lexer->end, lexer->end, 0 };
}

/* Emits the text before `tag`, less the whitespace that the tag takes away. */
static void emit_text(struct lexer *lexer, const struct tag *tag)
{
    const char *end = tag->start;
    if (tag->sign == '-') {
        end -= str_trailing_space(lexer->at, (size_t)(end - lexer->at));
    } else if (!tag->sign && lexer->syntax->lstrip_blocks && tag->kind != TAG_PRINT && tag->kind != TAG_NONE) {
        const char *line = end;
        while (line > lexer->at && line[-1] != '\n')
            line--;
        if (starts_line(lexer, line) && skip_space(lexer, line) >= end)
            end = line;
    }
    if (end > lexer->at) {
        struct value *text = value_string_n(lexer->arena, lexer->at, (size_t)(end - lexer->at));
        if (!text_equal(lexer->syntax->newline, "\n"))
            text = str_replace(lexer->arena, text, value_string(lexer->arena, "\n"),
                               value_string(lexer->arena, lexer->syntax->newline), -1);
        emit(lexer, TOKEN_TEXT, "", text);
    }
    move_to(lexer, tag->inside);
}

/* If a tag of this kind ends at `place`: what follows it and the whitespace that it takes away. Otherwise NULL. */
static const char *after_closer(const struct lexer *lexer, enum tag_kind kind, const char *place)
{
    const struct syntax *syntax = lexer->syntax;
    if (kind == TAG_LINE_STATEMENT) {
        const char *end = skip_space(lexer, place);
        if (end == lexer->end)
            return end;
        const char *last_newline = memrchr(place, '\n', (size_t)(end - place));
        return last_newline ? last_newline + 1 : NULL;
    }
    const char *closer;
    if (kind == TAG_PRINT)
        closer = syntax->variable_end;
    else if (kind == TAG_COMMENT)
        closer = syntax->comment_end;
    else
        closer = syntax->block_end;
    const char *rest;
    if (*place == '+' && kind != TAG_PRINT && (rest = text_after(place + 1, closer)))
        return rest;
    if (*place == '-' && (rest = text_after(place + 1, closer)))
        return skip_space(lexer, rest);
    rest = text_after(place, closer);
    if (rest && *rest == '\n' && syntax->trim_blocks && kind != TAG_PRINT)
        return rest + 1;
    return rest;
}

static bool read_comment(struct lexer *lexer)
{
    for (const char *place = lexer->at; place < lexer->end; place++) {
        const char *rest = after_closer(lexer, TAG_COMMENT, place);
        if (rest) {
            move_to(lexer, rest);
            return true;
        }
    }
    return lexer->at == lexer->end || fail(lexer, "Missing end of comment tag");
}

/* If the statement that starts at `inside` holds `word` alone: where it would close. */
static const char *after_lone_word(const struct lexer *lexer, const char *inside, const char *word)
{
    const char *rest = text_after(skip_space(lexer, inside), word);
    if (!rest)
        return NULL;
    return skip_space(lexer, rest);
}

/* Where the text of a raw block starts, or NULL for any other statement. `trim_blocks` does not apply here. */
static const char *after_raw(const struct lexer *lexer)
{
    const char *place = after_lone_word(lexer, lexer->at, "raw");
    if (place && *place == '-')
        return after_closer(lexer, TAG_STATEMENT, place);
    if (!place)
        return NULL;
    return text_after(place, lexer->syntax->block_end);
}

static bool read_raw(struct lexer *lexer)
{
    for (const char *place = lexer->at; place < lexer->end; place++) {
        struct tag tag = { TAG_STATEMENT, place, text_after(place, lexer->syntax->block_start), 0 };
        if (!tag.inside)
            continue;
        if (*tag.inside == '-' || *tag.inside == '+')
            tag.sign = *tag.inside++;
        const char *closer = after_lone_word(lexer, tag.inside, "endraw");
        tag.inside = closer ? after_closer(lexer, TAG_STATEMENT, closer) : NULL;
        if (tag.inside) {
            emit_text(lexer, &tag);
            return true;
        }
    }
    return lexer->at == lexer->end || fail(lexer, "Missing end of raw directive");
}

static const char *skip_name(const struct lexer *lexer)
{
    size_t length = (size_t)(lexer->end - lexer->at);
    size_t end = 0;
    for (size_t next = 0; next < length && character_is_word(utf8_next(lexer->at, length, &next));)
        end = next;
    return lexer->at + end;
}

/* `open` holds the closing brackets that are still due. */
static bool read_symbol(struct lexer *lexer, struct buf *open)
{
    static const char *const symbols[] = { "//", "**", "==", "!=", ">=", "<=", "+", "-", "/", "*", "%", "~", "[",
                                           "]",  "(",  ")",  "{",  "}",  ">",  "<", "=", ".", ":", "|", ",", ";" };
    static const char opening[] = "([{", closing[] = ")]}";
    const char *symbol = NULL;
    for (size_t index = 0; !symbol && index < ARRAY_LENGTH(symbols); index++) {
        if (*lexer->at == *symbols[index] && text_starts_with(lexer->at, symbols[index]))
            symbol = symbols[index];
    }
    if (!symbol) {
        size_t length = 0;
        utf8_next(lexer->at, (size_t)(lexer->end - lexer->at), &length);
        return fail(lexer, arena_printf(lexer->arena, "unexpected char '%.*s'", (int)length, lexer->at));
    }
    if (strchr(opening, *symbol)) {
        buf_add_char(open, closing[strchr(opening, *symbol) - opening]);
    } else if (strchr(closing, *symbol)) {
        if (open->length == 0)
            return fail(lexer, arena_printf(lexer->arena, "unexpected '%s'", symbol));
        char due = open->data[open->length - 1];
        if (due != *symbol)
            return fail(lexer, arena_printf(lexer->arena, "unexpected '%s', expected '%c'", symbol, due));
        buf_set_length(open, open->length - 1);
    }
    emit(lexer, TOKEN_SYMBOL, symbol, NULL);
    lexer->at += strlen(symbol);
    return true;
}

static bool read_token(struct lexer *lexer, struct buf *open)
{
    const char *end = lexer->at;
    const char *problem = NULL;
    enum token_kind kind = TOKEN_NAME;
    struct value *value;
    if (isdigit((unsigned char)*end)) {
        kind = TOKEN_NUMBER;
        value = literal_number(lexer->arena, &end, end[-1] == '.', &problem);
    } else if (*end == '"' || *end == '\'') {
        kind = TOKEN_STRING;
        value = literal_string(lexer->arena, &end, lexer->end, lexer->syntax->newline, &problem);
    } else if ((end = skip_name(lexer)) > lexer->at) {
        value = value_string_n(lexer->arena, lexer->at, (size_t)(end - lexer->at));
    } else {
        return read_symbol(lexer, open);
    }
    if (problem)
        return fail(lexer, problem);
    emit(lexer, kind, kind == TOKEN_NAME ? value->text : "", value);
    move_to(lexer, end);
    return true;
}

static bool read_code(struct lexer *lexer, enum tag_kind kind)
{
    struct buf open = { .arena = lexer->tokens.arena };
    emit(lexer, kind == TAG_PRINT ? TOKEN_PRINT_START : TOKEN_TAG_START, "", NULL);
    for (;;) {
        const char *rest = NULL;
        if (open.length == 0)
            rest = after_closer(lexer, kind, lexer->at);
        if (rest) {
            emit(lexer, kind == TAG_PRINT ? TOKEN_PRINT_END : TOKEN_TAG_END, "", NULL);
            move_to(lexer, rest);
            return true;
        }
        if (lexer->at == lexer->end)
            return true; /* the parser says what is missing */
        rest = skip_space(lexer, lexer->at);
        if (rest > lexer->at)
            move_to(lexer, rest);
        else if (!read_token(lexer, &open))
            return false;
    }
}

static bool read_tag(struct lexer *lexer, enum tag_kind kind)
{
    if (kind == TAG_COMMENT)
        return read_comment(lexer);
    if (kind == TAG_LINE_COMMENT) {
        move_to(lexer, strchrnul(lexer->at, '\n'));
        return true;
    }
    const char *raw = kind == TAG_STATEMENT ? after_raw(lexer) : NULL;
    if (!raw)
        return read_code(lexer, kind);
    move_to(lexer, raw);
    return read_raw(lexer);
}

/* Every kind of line end becomes LF. */
static void load(struct lexer *lexer, const struct value *text)
{
    char *copy = arena_zero(lexer->tokens.arena, text->length + 1);
    char *end = copy;
    const char *from = text->text;
    const char *limit = from + text->length;
    for (const char *cr; (cr = memchr(from, '\r', (size_t)(limit - from))); from = cr + 1) {
        end = mempcpy(end, from, (size_t)(cr - from));
        if (cr[1] != '\n')
            *end++ = '\n';
    }
    end = mempcpy(end, from, (size_t)(limit - from));
    if (!lexer->syntax->keep_trailing_newline && end > copy && end[-1] == '\n')
        *--end = '\0';
    lexer->start = lexer->at = copy;
    lexer->end = end;
}

const struct token *jinja_tokenize(struct arena *arena, struct arena *scratch, const struct syntax *syntax,
                                   const struct value *text, struct syntax_error *error)
{
    struct lexer lexer = {
        .arena = arena,
        .syntax = syntax,
        .openers = { NULL, syntax->variable_start, syntax->line_statement, syntax->line_comment, syntax->comment_start,
                     syntax->block_start },
        .line = 1,
        .tokens = { .arena = scratch },
        .error = error,
    };
    for (enum tag_kind kind = TAG_PRINT; kind < TAG_KINDS; kind++) {
        if (lexer.openers[kind])
            lexer.may_open[(unsigned char)*lexer.openers[kind]] = true;
    }
    load(&lexer, text);
    while (lexer.at < lexer.end) {
        struct tag tag = next_tag(&lexer, lexer.at);
        emit_text(&lexer, &tag);
        if (tag.kind != TAG_NONE && !read_tag(&lexer, tag.kind))
            break;
    }
    emit(&lexer, TOKEN_END, "", NULL);
    return (const struct token *)(void *)lexer.tokens.data;
}
