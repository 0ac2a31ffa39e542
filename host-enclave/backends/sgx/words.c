#include "backends/sgx/words.h"

#include <string.h>

int words_split(char *words, size_t size, char *argv[WORDS_MAX + 1]) {
    int argc = 0;
    words[size - 1] = '\0';
    for (size_t at = 0; at < size; at += strlen(words + at) + 1) {
        if (argc == WORDS_MAX) {
            return 0;
        }
        argv[argc++] = words + at;
    }
    argv[argc] = NULL;
    return argc;
}
