/* The stores, where the other port keeps them: a proxy changes ports without losing anything. */
#include <string.h>
#include <zephyr/device.h>
#include <zephyr/drivers/flash.h>

#include "ports/pages.h"
#include "zephyr_port.h"

#define FLASH_NODE DT_CHOSEN(zephyr_flash)

BUILD_ASSERT(SGXUSB_STORE_OFFSET + PORT_STORE_SIZE <= DT_REG_SIZE(FLASH_NODE), "flash too small");
BUILD_ASSERT(PORT_STORE_SECTOR_SIZE == DT_PROP(FLASH_NODE, erase_block_size), "sector size");

static const struct device *const flash = DEVICE_DT_GET(DT_PARENT(FLASH_NODE));
static const uint8_t *const mapped = (const uint8_t *)DT_REG_ADDR(FLASH_NODE);

const uint8_t *port_image(size_t *size) {
    *size = SGXUSB_STORE_OFFSET;
    return mapped;
}

bool port_store_read(uint32_t offset, void *data, size_t size) {
    return pages_are_in_store(offset, size) &&
           flash_read(flash, SGXUSB_STORE_OFFSET + offset, data, size) == 0;
}

bool port_store_erase(uint32_t offset) {
    if (!pages_are_in_store(offset, PORT_STORE_SECTOR_SIZE) ||
        flash_erase(flash, SGXUSB_STORE_OFFSET + offset, PORT_STORE_SECTOR_SIZE) != 0) {
        return false;
    }
    const uint8_t *sector = mapped + SGXUSB_STORE_OFFSET + offset;
    return sector[0] == PAGES_ERASED && memcmp(sector, sector + 1, PORT_STORE_SECTOR_SIZE - 1) == 0;
}

/* Whole pages only: on an RP2040, Zephyr 4.3.0 drops shorter writes and reports success. */
bool pages_program(uint32_t offset, const uint8_t page[PAGES_SIZE]) {
    return flash_write(flash, SGXUSB_STORE_OFFSET + offset, page, PAGES_SIZE) == 0;
}
