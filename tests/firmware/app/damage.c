#include "damage.h"

#include <stdlib.h>
#include <string.h>

#include "flash.h"
#include "protocol/crypto.h"
#include "support/fuzz_choices.h"

enum {
    VERSION_AT = 4,
    RECORD_AT = 5,
    CHECK_SIZE = 8,
    NOISE_STEP = 32,
};

static uint32_t area_size(const struct journal_format *format) {
    return format->sectors * PORT_STORE_SECTOR_SIZE;
}

static uint32_t choose_slot(const struct journal_format *format) {
    uint32_t slot = choose();
    slot += rarely() ? UINT8_MAX : 0;
    return slot * format->slot_size % area_size(format);
}

void damage_cells(const struct journal_format *format) {
    uint8_t *area = &flash.cells[format->offset];
    uint32_t at = choose_slot(format);
    at += choose() * format->slot_size / (UINT8_MAX + 1);
    if (!rarely()) {
        area[at] ^= choose();
        return;
    }
    for (uint32_t end = at + choose() * NOISE_STEP; at < end && at < area_size(format); at++) {
        area[at] = (uint8_t)(rand_r(&flash.noise_seed) % UINT8_MAX);
    }
}

void damage_by_forgery(const struct journal_format *format) {
    uint8_t *slot = &flash.cells[format->offset + choose_slot(format)];
    size_t checked = format->slot_size - CHECK_SIZE;
    memset(slot, choose(), checked);
    uint32_t sequence = choose();
    proto_write32(slot, rarely() ? UINT32_MAX - sequence : sequence);
    slot[VERSION_AT] = rarely() ? choose() : format->version;
    for (size_t at = RECORD_AT, end = at + choose(); at < end && at < checked; at++) {
        slot[at] = choose();
    }
    uint8_t digest[PROTO_HASH_SIZE];
    proto_hash((struct proto_bytes){slot, checked}, digest);
    memcpy(&slot[checked], digest, CHECK_SIZE);
}

void damage_by_cut(unsigned operations) {
    flash_power_on();
    flash.cut_at = 1 + choose() % operations;
    flash.noise_seed = choose();
}
