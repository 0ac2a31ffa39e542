/* An ATECC608 behind identity/chip.h, identity/hal.h and the library calls of personalise.c. */
#ifndef FAKE_CHIP_H
#define FAKE_CHIP_H

#include "identity/layout.h"

enum {
    FAKE_CHIP_SLOTS = 16,
};

struct fake_chip {
    atecc608_config_t config;
    /* The device key's slot holds its public point. */
    uint8_t slots[FAKE_CHIP_SLOTS][sizeof(struct layout_certificate)];
    unsigned random_seed;
    /* Attempts, whether or not a lock or a fault stopped them. */
    unsigned config_writes;
    unsigned lasting_writes;
    /* Unless 0: counts calls down to the one that fails. */
    unsigned fails_in;
    bool absent;
};

extern struct fake_chip fake_chip;

void fake_chip_blank(unsigned random_seed);

/* What the fake takes for a signature: half of the key, and the digest. */
void fake_chip_signature(const uint8_t key[IDENTITY_POINT_SIZE],
                         const uint8_t digest[IDENTITY_DIGEST_SIZE],
                         uint8_t signature[IDENTITY_SIGNATURE_SIZE]);
bool fake_chip_accepts(const uint8_t *key, const uint8_t *digest, const uint8_t *signature);

#endif
