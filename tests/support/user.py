"""What a user and an app do together at the proxy, for tests on the rig."""

from sgxusb_rig import Button, Hub
from sgxusb_rig.hid import LEFT_SHIFT, us_keys
from sgxusb_rig.screen_text import approve, unwrapped, wait_for_text
from tests.support.peer import Path

PASSWORD = "Tr0ub4dor&3xq"
KEYBOARD_PAGE = 7
SHIFT_BIT = 0x02
NUM_LOCK, CAPS_LOCK = 0x100, 0x200
PHRASE_HOLD_MS = 3100


def presses(text):
    """The slots of a secret that was typed on a US keyboard."""
    keys = [us_keys(character) for character in text]
    return [(KEYBOARD_PAGE, held[-1], NUM_LOCK | SHIFT_BIT * (LEFT_SHIFT in held)) for held in keys]


def body_text(pages):
    """What a prompt's pages say, without their headers and footers."""
    return unwrapped(" ".join(" ".join(page.splitlines()[2:-1]) for page in pages))


def open_paths(session, *paths, **request):
    """Returns the pages that the user approved."""
    session.request(*paths, **request)
    pages = approve(session.link.rig)
    session.wait_opened()
    return pages


def start_secret(peer, link):
    session = peer.connect(link)
    open_paths(session, Path.SECRET)
    return session


def enter_secure_mode(rig):
    rig.press(Button.CONFIRM)
    rig.wait_until(lambda: rig.led)


def begin_phrase(rig):
    rig.hold(Button.CONFIRM)
    rig.run_for(PHRASE_HOLD_MS)
    rig.release(Button.CONFIRM)
    wait_for_text(rig, "Type a phrase")


def set_phrase(rig, phrase):
    begin_phrase(rig)
    rig.type_text(phrase + "\n")
    wait_for_text(rig, "Phrase saved")
    rig.press(Button.EXIT)


def hub_of(*devices, **options):
    hub = Hub(max(len(devices), 4), **options)
    for port, device in enumerate(devices, 1):
        hub.plug(port, device)
    return hub


def restart(rig):
    """Cycles the power, and waits for the first screen."""
    rig.power_off()
    rig.power_on()
    rig.wait_ready()
    rig.wait_until(lambda: any(rig.screen().pixels))


def restart_with_both_buttons(rig):
    for button in Button:
        rig.hold(button)
    restart(rig)
    for button in Button:
        rig.release(button)


def input_at_pc(rig, since_ms):
    """The HID reports that say anything is pressed or moving, and any wakeup."""
    reports = [each for each in rig.pc.received("hid", since_ms=since_ms) if any(each.data)]
    return reports + rig.pc.received("wakeup", since_ms=since_ms)


def has_lit(rig, since_ms):
    return any(on and time >= since_ms for time, on in rig.changes("secure_led"))


def keys_reach_pc(rig):
    since = rig.now
    rig.type_text("x")
    rig.run_for(5)
    return bool(input_at_pc(rig, since))
