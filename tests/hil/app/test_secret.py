import pytest

from sgxusb_rig import Button
from sgxusb_rig.leaks import find_in_packets
from sgxusb_rig.screen_text import BULLET, DEAD_TIME_MS, wait_for_prompt, wait_for_text
from tests.support.peer import Path, Refusal, Type
from tests.support.user import (
    CAPS_LOCK,
    KEYBOARD_PAGE,
    NUM_LOCK,
    PASSWORD,
    enter_secure_mode,
    input_at_pc,
    keys_reach_pc,
    open_paths,
    presses,
    start_secret,
)

REDRAW_MS = 50
KEY_A, KEY_B, KEY_CAPS_LOCK = 0x04, 0x05, 0x39
NUM_LED, CAPS_LED, SCROLL_LED = 1, 2, 4


def test_p1_a_secret_reaches_the_enclave_and_not_the_pc(rig, link, peer):
    session = start_secret(peer, link)
    assert rig.led
    rig.type_text(PASSWORD + "z\b")
    rig.run_for(REDRAW_MS)
    assert wait_for_text(rig, BULLET).count(BULLET) == len(PASSWORD)
    rig.type_text("\n")
    assert session.read_secret() == presses(PASSWORD + "z\b")
    wait_for_text(rig, "Peer: got the secret")
    assert not input_at_pc(rig, 0)
    assert not find_in_packets(rig.pc.received(), PASSWORD)

    rig.press(Button.EXIT)
    rig.type_text(PASSWORD)
    assert find_in_packets(rig.pc.received(), PASSWORD)


def test_the_lock_lights_follow_the_secret_and_then_the_pc_again(rig, link, peer):
    rig.pc.set_leds(SCROLL_LED)
    session = start_secret(peer, link)
    assert rig.keyboard.leds == NUM_LED
    rig.keyboard.tap(KEY_CAPS_LOCK)
    rig.type_text("a")
    assert rig.keyboard.leds == NUM_LED | CAPS_LED
    rig.type_text("\n")
    assert session.read_secret() == [(KEYBOARD_PAGE, KEY_A, NUM_LOCK | CAPS_LOCK)]
    rig.press(Button.EXIT)
    assert rig.keyboard.leds == SCROLL_LED


def test_p1_keys_held_across_a_change_go_to_neither_side(rig, link, peer):
    rig.keyboard.key_down(KEY_A)
    session = start_secret(peer, link)
    assert not any(rig.pc.received("hid")[-1].data)
    since = rig.now
    rig.keyboard.key_down(KEY_B)
    rig.type_text("\n")
    assert session.read_secret() == presses("b")
    rig.press(Button.EXIT)
    rig.keyboard.key_up(KEY_A)
    rig.run_for(10)
    rig.keyboard.key_up(KEY_B)
    rig.run_for(10)
    assert not rig.pc.received("hid", since_ms=since)
    assert keys_reach_pc(rig)


def test_p7_escape_unplugging_and_exit_send_no_part_of_a_secret(rig, link, peer):
    def replug():
        rig.unplug()
        rig.run_for(50)
        rig.plug(rig.keyboard).wait_ready()

    session = peer.connect(link)
    for reason, interrupt in {
        "CANCELLED": lambda: rig.type_text("\x1b"),
        "UNPLUGGED": replug,
        "EXITED": lambda: rig.press(Button.EXIT),
    }.items():
        open_paths(session, Path.SECRET)
        rig.type_text(PASSWORD[:5])
        interrupt()
        rig.type_text("\n")
        with pytest.raises(Refusal, match=reason):
            session.read_secret()
        assert session.poll(50) is None


def test_p7_a_handshake_that_delays_the_opening_does_not_cut_off_the_start(rig, link, peer):
    session = peer.connect(link)
    delaying = peer.start(link)
    enter_secure_mode(rig)
    session.request(Path.SECRET)
    assert "CONFIRM:yes" in wait_for_prompt(rig)
    rig.run_for(DEAD_TIME_MS)
    link.send(delaying.channel, Type.ATTEST, delaying.attest())
    rig.run_for(20)
    rig.press(Button.CONFIRM)
    rig.type_text(PASSWORD[:3])
    assert session.poll(1) is None
    session.wait_opened()
    rig.type_text(PASSWORD[3:] + "\n")
    assert session.read_secret() == presses(PASSWORD)


def test_p7_256_presses_arrive_and_257_are_refused(rig, link, peer):
    longest = "ab" * 128
    session = start_secret(peer, link)
    rig.type_text(longest + "\n", interval_ms=4)
    assert session.read_secret() == presses(longest)

    open_paths(session, Path.SECRET)
    rig.type_text(longest + "c", interval_ms=4)
    wait_for_text(rig, "Too long")
    assert session.poll() is None
    rig.type_text("\n")
    with pytest.raises(Refusal, match="SECRET_TOO_LONG"):
        session.read_secret()


def test_p7_a_secret_that_the_pc_drops_is_not_shown_as_delivered(rig, link, peer):
    session = start_secret(peer, link)
    rig.type_text(PASSWORD + "\n")
    assert session.receive().path == Path.SECRET
    wait_for_text(rig, "Sending the secret")
    assert session.poll(9000) is None
    with pytest.raises(Refusal, match="NOT_ACKNOWLEDGED"):
        session.receive()
    wait_for_text(rig, "delivery was not acknowledged")
    assert rig.led
