/* Whatever devices do, an unplug leaves nothing held or attached, and the next keyboard works. */
#include <stdlib.h>

#include "fake_bus.h"
#include "hid/usage.h"

enum {
    STEP_MS = 50,
    LONGEST_RUN_MS = 3000,
    ATTACH_MS = 250,
};

static int held;
static int attached;

static void require(bool condition) {
    if (!condition) {
        abort();
    }
}

static void count_event(const struct proto_event *event) {
    if (!hid_is_axis(event->page, event->usage)) {
        held += event->value ? 1 : -1;
    }
    require(held >= 0);
}

static void count_notice(const struct usb_notice *notice) {
    attached += (notice->kind == USB_NOTICE_ATTACHED) - (notice->kind == USB_NOTICE_DETACHED);
    require(attached >= 0 && attached <= USB_MAX_DEVICES && usb_notice_text(notice->kind));
}

static void unplug(void) {
    fake_bus_unplug();
    fake_bus_run(STEP_MS);
    require(held == 0 && attached == 0 && !usb_device_next(NULL) && !usb_host_keyboard_name());
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct usb_host_listener listener = {count_event, count_notice};
    usb_host_start(&listener);

    fake_bus_plug(data, size);
    for (unsigned ms = 0; ms < LONGEST_RUN_MS && !fake_bus_script_is_over(); ms += STEP_MS) {
        usb_host_set_leds((uint8_t)ms);
        bool hidden = (size >> (ms / STEP_MS % 4) & 1) != 0;
        (hidden ? fake_bus_run_hidden : fake_bus_run)(STEP_MS);
    }
    unplug();

    fake_bus_plug(NULL, 0);
    fake_bus_run(ATTACH_MS);
    require(attached == 1 && usb_host_keyboard_name());
    unplug();
    return 0;
}
