#include "requests.h"

#include <assert.h>
#include <string.h>

#include "cddl_encode.h"
#include "fake_chip.h"
#include "fake_mcu.h"
#include "protocol/binding.h"
#include "protocol/trust.h"
#include "support/fuzz_choices.h"

enum {
    UNCOMPRESSED = 0x04,
    CAPACITY = 1024,
    FIRST_EXTENSION = 64,
    EPOCHS = 4,
};

static const uint8_t roots[PROTO_ROOT_COUNT][PROTO_POINT_SIZE] = {{UNCOMPRESSED, 'p'},
                                                                  {UNCOMPRESSED, 'b'}};
static const uint8_t issuer[PROTO_POINT_SIZE] = {UNCOMPRESSED, 'i'};

/* The key of "Intel SGX Root CA". */
static const uint8_t intel_root[IDENTITY_POINT_SIZE] = {
    0x04, 0x0b, 0xa9, 0xc4, 0xc0, 0xc0, 0xc8, 0x61, 0x93, 0xa3, 0xfe, 0x23, 0xd6,
    0xb0, 0x2c, 0xda, 0x10, 0xa8, 0xbb, 0xd4, 0xe8, 0x8e, 0x48, 0xb4, 0x45, 0x85,
    0x61, 0xa3, 0x6e, 0x70, 0x55, 0x25, 0xf5, 0x67, 0x91, 0x8e, 0x2e, 0xdc, 0x88,
    0xe4, 0x0d, 0x86, 0x0b, 0xd0, 0xcc, 0x4e, 0xe2, 0x6a, 0xac, 0xc9, 0x88, 0xe5,
    0x05, 0xa9, 0x53, 0x55, 0x8c, 0x45, 0x3f, 0x6b, 0x09, 0x04, 0xae, 0x73, 0x94,
};

struct piece {
    uint8_t bytes[CAPACITY];
    size_t size;
};

#define ENCODE(rule, value, piece)                                                                 \
    check_encoded(cbor_encode_##rule((piece)->bytes, CAPACITY, (value), &(piece)->size))

static void check_encoded(int result) {
    assert(result == ZCBOR_SUCCESS);
}

static struct zcbor_string string_of(const struct piece *piece) {
    return (struct zcbor_string){piece->bytes, piece->size};
}

static void append(struct piece *piece, const void *data, size_t size) {
    assert(size <= CAPACITY - piece->size);
    memcpy(&piece->bytes[piece->size], data, size);
    piece->size += size;
}

static void spoil_rarely(struct piece *piece) {
    while (rarely() && piece->size > 0) {
        size_t high = choose();
        piece->bytes[(high << 8 | choose()) % piece->size] ^= choose();
    }
    if (rarely()) {
        piece->size = choose();
    }
}

/* Spoiling the payload first makes an object that is well signed, and wrong. */
static void sign(struct piece *payload, const uint8_t *key, struct piece *object) {
    static const uint8_t context[] = "\x84\x6aSignature1\x43\xa1\x01\x26\x40";
    static const uint8_t es256[] = {0xa1, 0x01, 0x26};
    static const uint8_t no_signature[PROTO_SIGNATURE_SIZE];
    enum {
        BEFORE_PAYLOAD = 7,
        AFTER_PAYLOAD = 2 + PROTO_SIGNATURE_SIZE,
    };
    spoil_rarely(payload);
    const struct sign1 envelope = {
        {es256, sizeof es256}, string_of(payload), {no_signature, sizeof no_signature}};
    ENCODE(sign1, &envelope, object);
    const struct proto_bytes parts[] = {
        {context, sizeof context - 1},
        {&object->bytes[BEFORE_PAYLOAD], object->size - BEFORE_PAYLOAD - AFTER_PAYLOAD},
    };
    uint8_t digest[PROTO_HASH_SIZE];
    proto_hash_parts(parts, sizeof parts / sizeof parts[0], digest);
    fake_chip_signature(key, digest, &object->bytes[object->size - PROTO_SIGNATURE_SIZE]);
}

static uint8_t board_class(void) {
    return fake_mcu.critical != 0 ? IDENTITY_PRODUCTION : IDENTITY_DEVELOPMENT;
}

static void write_certificate(struct piece *data) {
    static const uint8_t padding[UINT8_MAX];
    struct piece payload = {0};
    struct piece signer = {0};
    struct role_certificate role = {
        .version = 1, .role = PROTO_ROLE_DEVICES, .public_key = {issuer, sizeof issuer}};
    role.epoch = choose() % EPOCHS;
    role.root = choose() % PROTO_ROOT_COUNT;
    ENCODE(role_certificate, &role, &payload);
    sign(&payload, roots[role.root], &signer);

    uint8_t serial[IDENTITY_SERIAL_SIZE];
    layout_serial(&fake_chip.config, serial);
    struct device_certificate device = {
        .version = 1,
        .signer = string_of(&signer),
        .epoch = role.epoch,
        .public_key = {fake_chip.slots[LAYOUT_SLOT_DEVICE_KEY], PROTO_POINT_SIZE},
        .device_class = board_class(),
        .serial = {serial, sizeof serial},
    };
    if (rarely()) {
        device.extension_m[device.extension_m_count++].extension_m =
            (struct extension_key){FIRST_EXTENSION, {padding, choose()}};
    }
    ENCODE(device_certificate, &device, &payload);
    sign(&payload, issuer, data);
}

static void write_data(uint32_t command, struct piece *data) {
    const uint8_t device_class = board_class();
    switch (command) {
    case REQUEST_CHALLENGE:
        data->size = PROTO_CHALLENGE_SIZE;
        break;
    case REQUEST_RENEW:
    case REQUEST_INSTALL:
        write_certificate(data);
        break;
    case REQUEST_CONFIGURE:
        append(data, &device_class, 1);
        break;
    case REQUEST_LOCK:
        append(data, &device_class, 1);
        append(data, roots, sizeof roots);
        append(data, intel_root, sizeof intel_root);
        break;
    case REQUEST_HASH_IMAGE:
        proto_write32(data->bytes, 2U * choose());
        data->size = sizeof(uint32_t);
        break;
    case REQUEST_SECURE_BOOT:
        append(data, &issuer[1], sizeof issuer - 1);
        break;
    default:
        break;
    }
}

struct proto_bytes request_for(uint32_t command) {
    static struct piece body;
    struct piece data = {0};
    body = (struct piece){0};
    write_data(command, &data);
    spoil_rarely(&data);
    const struct manage_request request = {
        .command = command, .data = {string_of(&data)}, .data_present = data.size > 0};
    ENCODE(manage_request, &request, &body);
    spoil_rarely(&body);
    return (struct proto_bytes){body.bytes, body.size};
}
