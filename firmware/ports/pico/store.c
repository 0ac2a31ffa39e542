/* The stores' flash. Code runs from the same chip, so interrupts are off during each write. */
#include <hardware/flash.h>
#include <hardware/regs/addressmap.h>
#include <string.h>

#include "board.h"
#include "ports/pages.h"

_Static_assert(BOARD_STORE_OFFSET + PORT_STORE_SIZE <= PICO_FLASH_SIZE_BYTES, "flash too small");
_Static_assert(PORT_STORE_SECTOR_SIZE == FLASH_SECTOR_SIZE, "sector size");
_Static_assert(PAGES_SIZE == FLASH_PAGE_SIZE, "page size");

static const uint8_t *const store = (const uint8_t *)(XIP_BASE + BOARD_STORE_OFFSET);

const uint8_t *port_image(size_t *size) {
    *size = BOARD_STORE_OFFSET;
    return (const uint8_t *)XIP_BASE;
}

bool port_store_read(uint32_t offset, void *data, size_t size) {
    if (!pages_are_in_store(offset, size)) {
        return false;
    }
    memcpy(data, store + offset, size);
    return true;
}

bool port_store_erase(uint32_t offset) {
    if (offset % FLASH_SECTOR_SIZE != 0 || !pages_are_in_store(offset, FLASH_SECTOR_SIZE)) {
        return false;
    }
    port_lock();
    flash_range_erase(BOARD_STORE_OFFSET + offset, FLASH_SECTOR_SIZE);
    port_unlock();

    uint8_t bits = PAGES_ERASED;
    for (size_t i = 0; i < FLASH_SECTOR_SIZE; i++) {
        bits &= store[offset + i];
    }
    return bits == PAGES_ERASED;
}

bool pages_program(uint32_t offset, const uint8_t page[PAGES_SIZE]) {
    port_lock();
    flash_range_program(BOARD_STORE_OFFSET + offset, page, PAGES_SIZE);
    port_unlock();
    return true;
}
