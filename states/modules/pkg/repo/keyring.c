/* The packets and the armour of OpenPGP (RFC 9580), as far as keyrings need them. No signature is checked here. */
#include "states/modules/pkg/repo/keyring.h"

#include "common/base/text.h"
#include "common/codec/base64.h"
#include "common/crypto/digest.h"

#define ARMOUR_START "-----BEGIN PGP PUBLIC KEY BLOCK-----"
#define ARMOUR_END "-----END PGP PUBLIC KEY BLOCK-----"
#define CRC_START 0xb704ceU
#define CRC_POLYNOMIAL 0x1864cfbU

/* In the first byte of a packet. */
#define PACKET_BIT 0x80
#define NEW_FORMAT_BIT 0x40

#define LONG_FINGERPRINT_DIGITS 64

enum tag {
    TAG_PUBLIC_KEY = 6,
    TAG_TRUST = 12, /* gpg's own notes */
    TAG_PUBLIC_SUBKEY = 14,
};

struct packet {
    unsigned tag;
    const unsigned char *body;
    size_t body_length;
    size_t length; /* with its header */
};

/* False unless a whole packet starts here. */
static bool read_packet(const void *start, size_t available, struct packet *ret)
{
    const unsigned char *bytes = start;
    if (available < 2 || !(bytes[0] & PACKET_BIT))
        return false;
    size_t header = 1;
    size_t length_bytes = 1;
    size_t offset = 0;
    if (!(bytes[0] & NEW_FORMAT_BIT)) {
        ret->tag = (bytes[0] >> 2) & 0x0f;
        length_bytes = (size_t)1 << (bytes[0] & 3);
    } else {
        ret->tag = bytes[0] & 0x3f;
        if (bytes[1] == 255) {
            header = 2;
            length_bytes = 4;
        } else if (bytes[1] >= 224) {
            return false; /* a partial length, which only messages have */
        } else if (bytes[1] >= 192) {
            length_bytes = 2;
            offset = (192 << 8) - 192;
        }
    }
    if (length_bytes > 4 || header + length_bytes > available)
        return false;
    size_t length = 0;
    for (size_t count = 0; count < length_bytes; count++)
        length = length << 8 | bytes[header++];
    ret->body = bytes + header;
    ret->body_length = length - offset;
    ret->length = header + ret->body_length;
    return ret->body_length <= available - header;
}

static void add_big_endian(struct buf *out, size_t number, int bytes)
{
    while (bytes-- > 0)
        buf_add_char(out, (char)(number >> (8 * bytes)));
}

/* Of a key or subkey; empty where the host lacks the digest. */
static const char *fingerprint(struct arena *arena, const struct packet *packet)
{
    unsigned version = packet->body_length > 0 ? packet->body[0] : 0;
    bool is_long = version > 4;
    struct buf hashed = { .arena = arena };
    buf_add_char(&hashed, (char)(is_long ? 0x95 + version : 0x99));
    add_big_endian(&hashed, packet->body_length, is_long ? 4 : 2);
    buf_add(&hashed, packet->body, packet->body_length);
    const char *hex;
    struct err ignored = { .arena = arena };
    return digest_bytes(arena, is_long ? "sha256" : "sha1", hashed.data, hashed.length, &hex, &ignored) < 0 ? "" : hex;
}

bool keyring_is_armoured(const struct value *content)
{
    return strstr(content->text, ARMOUR_START) != NULL;
}

static int dearmour(struct arena *arena, const struct value *armoured, const struct value **ret, struct err *err)
{
    struct buf packets = { .arena = arena };
    struct buf encoded = { .arena = arena };
    bool inside = false;
    const struct value *lines = text_lines(arena, armoured->text, armoured->length);
    LIST_EACH (line, lines) {
        const char *text = text_strip(arena, line->text);
        if (strstr(text, "-----")) {
            if (!base64_decode(&packets, buf_text(&encoded), encoded.length))
                return err_set(err, "The key's armour is damaged");
            encoded = (struct buf){ .arena = arena };
            inside = strstr(text, ARMOUR_START) != NULL;
        } else if (inside && *text != '=' && !strchr(text, ':')) {
            /* Neither the checksum nor a header. */
            buf_add_text(&encoded, text);
        }
    }
    *ret = buf_value(&packets);
    if (packets.length == 0 || inside)
        return err_set(err, "The key's armour is damaged");
    return 0;
}

int keyring_parse(struct arena *arena, const struct value *content, struct value **ret, struct err *err)
{
    if (keyring_is_armoured(content) && dearmour(arena, content, &content, err) < 0)
        return -1;
    struct value *keys = dict_new(arena);
    struct value *key = NULL;
    struct packet packet;
    for (size_t at = 0; at < content->length; at += packet.length) {
        if (!read_packet(content->text + at, content->length - at, &packet) || (!key && packet.tag != TAG_PUBLIC_KEY))
            return err_set(err, "It is not a whole OpenPGP public key");
        if (packet.tag == TAG_PUBLIC_KEY)
            key = dict_child_list(keys, fingerprint(arena, &packet));
        if (packet.tag != TAG_TRUST)
            list_add(key, value_string_n(arena, content->text + at, packet.length));
    }
    *ret = keys;
    return 0;
}

static uint32_t crc24(const struct buf *bytes)
{
    uint32_t crc = CRC_START;
    for (size_t at = 0; at < bytes->length; at++) {
        crc ^= (uint32_t)(unsigned char)bytes->data[at] << 16;
        for (int bit = 0; bit < 8; bit++) {
            crc <<= 1;
            if (crc >> 24)
                crc ^= CRC_POLYNOMIAL;
        }
    }
    return crc;
}

struct value *keyring_format(struct arena *arena, const struct value *keys, bool armoured)
{
    struct buf packets = { .arena = arena };
    DICT_EACH (key, keys) {
        LIST_EACH (packet, key->value)
            buf_add(&packets, packet->text, packet->length);
    }
    if (!armoured)
        return buf_value(&packets);
    struct buf checksum = { .arena = arena };
    add_big_endian(&checksum, crc24(&packets), 3);
    struct buf out = { .arena = arena };
    buf_add_text(&out, ARMOUR_START "\n\n");
    base64_encode_lines(&out, buf_text(&packets), packets.length);
    buf_add_char(&out, '=');
    base64_encode(&out, checksum.data, checksum.length);
    buf_add_text(&out, "\n" ARMOUR_END "\n");
    return buf_value(&out);
}

/* Programs differ in the headers that they write, so only the bodies count. */
static struct value *body_of(const struct value *stored)
{
    struct packet packet = { .body = (const unsigned char *)"" };
    read_packet(stored->text, stored->length, &packet);
    return value_bytes(stored->arena, packet.body, packet.body_length);
}

bool keyring_includes(const struct value *keys, const struct value *wanted)
{
    DICT_EACH (key, wanted) {
        struct value *bodies = dict_new(wanted->arena);
        LIST_EACH (packet, dict_lookup(keys, key->key))
            dict_put(bodies, body_of(packet), value_null());
        LIST_EACH (packet, key->value) {
            if (!dict_lookup(bodies, body_of(packet)))
                return false;
        }
    }
    return true;
}

static bool has_id(struct arena *arena, const struct value *stored, const char *id)
{
    struct packet packet;
    if (!read_packet(stored->text, stored->length, &packet) ||
        (packet.tag != TAG_PUBLIC_KEY && packet.tag != TAG_PUBLIC_SUBKEY))
        return false;
    const char *whole = fingerprint(arena, &packet);
    return strlen(whole) == LONG_FINGERPRINT_DIGITS ? text_starts_with(whole, id) : text_ends_with(whole, id);
}

struct value *keyring_select(struct arena *arena, const struct value *keys, const char *id)
{
    struct value *selected = dict_new(arena);
    DICT_EACH (key, keys) {
        LIST_EACH (packet, key->value) {
            if (has_id(arena, packet, id))
                dict_put(selected, key->key, key->value);
        }
    }
    return selected;
}
