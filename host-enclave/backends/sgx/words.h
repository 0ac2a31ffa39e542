/* The command line, as the host passes it into the enclave: each word with its terminator. */
#ifndef BACKENDS_SGX_WORDS_H
#define BACKENDS_SGX_WORDS_H

#include <stddef.h>

enum {
    WORDS_MAX = 256,
};

/* `size` is not 0. The last byte becomes a terminator. Returns argc, or 0 past WORDS_MAX. */
int words_split(char *words, size_t size, char *argv[WORDS_MAX + 1]);

#endif
