/* Converting text through iconv. */
#include "common/text/encoding.h"

#include <iconv.h>

#include "common/base/buf.h"
#include "common/base/text.h"

/* One byte becomes at most four, and a byte order mark or a shift sequence may come on top. */
#define GROWTH_MAX 4
#define MARK_MAX 16

/* Where Python and iconv spell a name differently. */
static const char *iconv_name(struct arena *arena, const char *encoding)
{
    const char *name = text_replace(arena, text_lower(arena, encoding), "_", "-");
    name = text_replace(arena, name, "latin-", "latin");
    name = text_replace(arena, name, "-le", "le");
    return text_replace(arena, name, "-be", "be");
}

static int convert(struct arena *arena, const char *from, const char *to, const struct value *input, struct value **ret,
                   struct err *err)
{
    iconv_t converter = iconv_open(iconv_name(arena, to), iconv_name(arena, from));
    if ((intptr_t)converter == -1)
        return err_set_kind(err, ERR_USAGE, "converting from %s to %s: unknown encoding", from, to);

    struct buf output = { .arena = arena };
    size_t input_left = input->length;
    size_t room = input->length * GROWTH_MAX + MARK_MAX;
    char *source = (char *)input->text;
    char *target = buf_reserve(&output, room);
    bool converted = iconv(converter, &source, &input_left, &target, &room) != (size_t)-1 &&
                     iconv(converter, NULL, NULL, &target, &room) != (size_t)-1;
    iconv_close(converter);
    if (!converted)
        return err_set(err, "converting from %s to %s: the character at byte %zu cannot be converted", from, to,
                       input->length - input_left);
    buf_set_length(&output, (size_t)(target - output.data));
    *ret = buf_value(&output);
    return 0;
}

int encoding_decode(struct arena *arena, const char *encoding, const struct value *bytes, struct value **ret,
                    struct err *err)
{
    return convert(arena, encoding, "utf-8", bytes, ret, err);
}

int encoding_encode(struct arena *arena, const char *encoding, const struct value *text, struct value **ret,
                    struct err *err)
{
    return convert(arena, "utf-8", encoding, text, ret, err);
}
