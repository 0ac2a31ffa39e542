/* What identity/ needs of the port besides the store: the image, and an RP2350's OTP or none. */
#ifndef FAKE_MCU_H
#define FAKE_MCU_H

#include "port.h"

enum {
    FAKE_OTP_ROWS = 4096,
};

struct fake_mcu {
    bool has_otp;
    uint32_t rows[FAKE_OTP_ROWS];
    uint32_t critical;
    /* Attempts. */
    unsigned otp_writes;
    /* Unless 0: counts writes down to the one that fails. */
    unsigned fails_in;
};

extern struct fake_mcu fake_mcu;

/* Latches the security flags. */
void fake_mcu_reset(void);

#endif
