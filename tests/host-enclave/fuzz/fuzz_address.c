/* A socket's address reaches the system whole, or not at all. Nothing is looked up or connected. */
#include <assert.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "untrusted/posix.h"

static const char UNIX_PREFIX[] = "unix:";

static const char *address;
static unsigned attempts;

static bool is_unix(void) {
    return strncmp(address, UNIX_PREFIX, strlen(UNIX_PREFIX)) == 0;
}

/* This and the next stand in for the C library's. */
int getaddrinfo(const char *host, const char *port, const struct addrinfo *hints,
                struct addrinfo **found) {
    (void)hints;
    (void)found;
    char joined[2 * NI_MAXHOST];
    bool is_bracketed = address[0] == '[' && strrchr(address, ':')[-1] == ']';
    size_t length = snprintf(joined, sizeof joined, is_bracketed ? "[%s]:" : "%s:", host);
    assert(!is_unix() && strchr(port, ':') == NULL);
    assert(strncmp(address, joined, length) == 0 && strcmp(address + length, port) == 0);
    attempts++;
    return EAI_NONAME;
}

int connect(int handle, const struct sockaddr *target, socklen_t size) {
    (void)handle;
    const struct sockaddr_un *local = (const struct sockaddr_un *)target;
    assert(is_unix() && target->sa_family == AF_UNIX && size == sizeof *local);
    /* An empty path would name a socket of Linux's abstract kind. */
    assert(local->sun_path[0] != '\0' && memchr(local->sun_path, 0, sizeof local->sun_path));
    assert(strcmp(local->sun_path, address + strlen(UNIX_PREFIX)) == 0);
    attempts++;
    return -1;
}

static bool is_well_formed(void) {
    if (is_unix()) {
        size_t length = strlen(address) - strlen(UNIX_PREFIX);
        return length > 0 && length < sizeof(struct sockaddr_un){0}.sun_path;
    }
    const char *colon = strrchr(address, ':');
    return colon != NULL && colon - address < NI_MAXHOST;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = calloc(size + 1, 1);
    assert(text != NULL);
    memcpy(text, data, size);
    address = text;
    attempts = 0;
    int64_t result = untrusted_connect(text);
    assert(result == -SGXUSB_E_UNREACHABLE && attempts == is_well_formed());
    free(text);
    return 0;
}
