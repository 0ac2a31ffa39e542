#include "ports/pages.h"

#include <string.h>

bool port_store_program(uint32_t offset, const void *data, size_t size) {
    if (!pages_are_in_store(offset, size)) {
        return false;
    }
    const uint8_t *bytes = data;
    while (size > 0) {
        size_t start = offset % PAGES_SIZE;
        size_t count = size < PAGES_SIZE - start ? size : PAGES_SIZE - start;
        uint8_t page[PAGES_SIZE];
        memset(page, PAGES_ERASED, sizeof page);
        memcpy(page + start, bytes, count);
        if (!pages_program(offset - start, page) || !port_store_read(offset, page, count) ||
            memcmp(page, bytes, count) != 0) {
            return false;
        }
        offset += count;
        bytes += count;
        size -= count;
    }
    return true;
}
