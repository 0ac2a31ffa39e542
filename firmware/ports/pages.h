/* port_store_program() for flash that is programmed in whole pages. */
#ifndef PORTS_PAGES_H
#define PORTS_PAGES_H

#include "port.h"

enum {
    PAGES_SIZE = 256,
    PAGES_ERASED = 0xff,
};

/* The port's part. `offset` is the start of a page in the stores. */
PORT_MUST_USE bool pages_program(uint32_t offset, const uint8_t page[PAGES_SIZE]);

static inline bool pages_are_in_store(uint32_t offset, size_t size) {
    return offset <= PORT_STORE_SIZE && size <= PORT_STORE_SIZE - offset;
}

#endif
