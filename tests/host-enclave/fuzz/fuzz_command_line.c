/* The host's bytes, split into words as an SGX enclave does it, and read as an app's arguments. */
#include <assert.h>
#include <sgxusb.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "apps/common/arguments.h"
#include "backends/sgx/words.h"

struct values {
    const char *command;
    const char *name;
    const char *key;
    const char *listen;
};

static const char DEFAULT_ADDRESS[] = "default";

static unsigned printed;
static unsigned logged;

void sgxusb_print(const char *format, ...) {
    (void)format;
    printed++;
}

/* Formats it, so that ASan checks the words that it quotes. */
void sgxusb_log(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    logged++;
}

static bool is_help(const char *word) {
    return strcmp(word, "-h") == 0 || strcmp(word, "--help") == 0;
}

/* A second reading, of this one command line. Returns where it goes wrong, or argc. */
static int expect(int argc, char **argv, struct values *values) {
    for (int i = 1; i < argc; i++) {
        bool has_next = i + 1 < argc;
        bool is_plain = !is_help(argv[i]) && strncmp(argv[i], "--", 2) != 0;
        if (has_next && strcmp(argv[i], "--key") == 0) {
            values->key = argv[++i];
        } else if (has_next && strcmp(argv[i], "--listen") == 0) {
            values->listen = argv[++i];
        } else if (is_plain && values->name == NULL) {
            *(values->command == NULL ? &values->command : &values->name) = argv[i];
        } else {
            return i;
        }
    }
    return argc;
}

static void read_arguments(int argc, char **argv) {
    struct values values = {.listen = DEFAULT_ADDRESS};
    struct values expected = values;
    const struct argument arguments[] = {{"command", &values.command},
                                         {"--key", &values.key},
                                         {"name", &values.name},
                                         {"--listen", &values.listen},
                                         {0}};
    int wrong_at = expect(argc, argv, &expected);
    printed = logged = 0;
    bool accepted = arguments_read(argc, argv, arguments);
    assert(accepted == (wrong_at == argc));
    assert(logged == (!accepted && !is_help(argv[wrong_at])));
    assert(memcmp(&values, &expected, sizeof values) == 0);
    if (!accepted) {
        int status = arguments_explain(argc, argv, "usage");
        bool wants_help = is_help(argv[argc - 1]);
        assert(status == (wants_help ? 0 : SGXUSB_EXIT_USAGE) && printed == wants_help);
    }
}

/* The words follow each other with nothing left out, and only the last byte has changed. */
static void check_split(const uint8_t *data, size_t size, const char *words, int argc,
                        char **argv) {
    size_t count = 1;
    for (size_t i = 0; i + 1 < size; i++) {
        count += data[i] == '\0';
    }
    assert((size_t)argc == (count <= WORDS_MAX ? count : 0) && memcmp(words, data, size - 1) == 0);
    const char *next = words;
    for (int i = 0; i < argc; i++) {
        assert(argv[i] == next);
        next += strlen(next) + 1;
    }
    assert(argc == 0 || (next == words + size && argv[argc] == NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) {
        return 0;
    }
    char *words = malloc(size);
    assert(words != NULL);
    memcpy(words, data, size);
    char *argv[WORDS_MAX + 1];
    int argc = words_split(words, size, argv);
    check_split(data, size, words, argc, argv);
    if (argc > 0) {
        read_arguments(argc, argv);
    }
    free(words);
    return 0;
}
