/* Turning the `text` and `content` arguments into texts. */
#include "states/modules/file/edit/texts.h"

#include "common/base/repr.h"
#include "common/base/utf8.h"
#include "common/net/http.h"

const struct param text_source_params[7] = {
    PARAM(text_sources, source, P_OPTIONAL_STRING, .doc = "A file to take the text from."),
    PARAM(text_sources, source_hash, P_OPTIONAL_STRING, .doc = "What a downloaded source must hash to."),
    PARAM_NAMED(text_sources, template.engine, "template", P_OPTIONAL_STRING, .fallback = "jinja",
                .doc = "The engine that renders the sources."),
    PARAM(text_sources, sources, P_LIST, .doc = "Several files, all of which are used."),
    PARAM(text_sources, source_hashes, P_LIST, .doc = "Their hashes, in the same order."),
    PARAM_NAMED(text_sources, template.defaults, "defaults", P_DICT, .doc = "Variables for the template."),
    PARAM_NAMED(text_sources, template.context, "context", P_DICT, .doc = "Variables that override the defaults."),
};

static int read_one(struct plan *plan, const struct text_sources *from, const struct value *url, const char *hash,
                    struct value *texts, struct err *err)
{
    struct source source = { .url = url, .saltenv = plan_saltenv(plan), .refresh = true };
    source.checks = (struct source_checks){ .hash = hash, .skip_verify = !hash };
    struct source_file file;
    struct value *text;
    if (source_fetch(plan->job, plan->arena, &source, &file, err) < 0 ||
        source_text(plan->job, plan->arena, &file, &from->template, NULL, &text, err) < 0) {
        if (err->errnum != ENOENT)
            return -1;
        return err_set_kind(err, err->kind, "Failed to load template file %s",
                            http_redact(plan->arena, value_str(plan->arena, url)));
    }
    /* The mark belongs to the source's own start, not to the middle of another file. */
    size_t mark = utf8_bom_length(text->text, text->length);
    list_add(texts, value_string_borrowed(plan->arena, text->text + mark, text->length - mark));
    return 0;
}

int text_sources_read(struct plan *plan, const struct text_sources *from, struct value **ret, struct err *err)
{
    if (from->source && list_length(from->sources) > 0)
        return err_set_kind(err, ERR_USAGE, "source and sources are mutually exclusive");
    if (from->source_hash && list_length(from->source_hashes) > 0)
        return err_set_kind(err, ERR_USAGE, "source_hash and source_hashes are mutually exclusive");
    *ret = list_new(plan->arena);
    if (from->source)
        return read_one(plan, from, value_string(plan->arena, from->source), from->source_hash, *ret, err);
    LIST_EACH (url, from->sources) {
        if (read_one(plan, from, url, value_text(list_at(from->source_hashes, url_index)), *ret, err) < 0)
            return -1;
    }
    return 0;
}

int texts_refuse_mapping(const char *argument, const struct value *texts, struct err *err)
{
    bool has_mapping = dict_length(texts) > 0;
    LIST_EACH (text, texts)
        has_mapping = has_mapping || value_is(text, V_DICT);
    if (!has_mapping)
        return 0;
    return err_set_kind(err, ERR_USAGE, "'%s' holds a mapping, not text: put JSON, or a line with ': ', in quotes",
                        argument);
}
