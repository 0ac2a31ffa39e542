"""`make prove`: Verifpal finds no attack on the model, and finds one on each broken variant."""

import os
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

MODEL = Path(__file__).with_name("handshake.vp").read_text()
QUERIES = ("password secret", "request secret", "enclave authentic", "proxy authentic")
SESSIONS = os.environ.get("PROVE_SESSIONS", "2")

Attacks = Callable[[str], set[str]]


def _replaced(model: str, pattern: str, replacement: str) -> str:
    changed, count = re.subn(pattern, replacement, model, flags=re.MULTILINE)
    assert count == 1
    return changed


def without(guard: str, model: str = MODEL) -> str:
    return _replaced(model, rf"^.*// guard: {guard}$", "")


def leaking(secret: str, before: str) -> str:
    return _replaced(MODEL, rf"^(\t{before})", rf"\tleaks {secret}\n\1")


TICKET_KEY_STOLEN = leaking("ticket_key", before="ticket_public =")


@pytest.fixture
def attacks(tmp_path: Path) -> Attacks:
    def failed_queries(model: str) -> set[str]:
        path = tmp_path / "handshake.vp"
        path.write_text(model)
        # On a terminal Verifpal would look for updates online.
        command = [
            os.environ["VERIFPAL"],
            "verify",
            "--sessions",
            SESSIONS,
            "--result-code",
            str(path),
        ]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        results = re.findall(r"[ca]([01])", run.stdout.strip().rpartition("\n")[2])
        assert len(results) == len(QUERIES), run.stdout + run.stderr
        return {query for query, failed in zip(QUERIES, results, strict=True) if failed == "1"}

    return failed_queries


def test_secrecy_mutual_authentication_and_forward_secrecy_hold(attacks: Attacks) -> None:
    assert attacks(MODEL) == set()


def test_without_the_transcript_signature_the_pc_can_pose_as_the_proxy(attacks: Attacks) -> None:
    assert attacks(without("transcript")) >= {"request secret", "proxy authentic"}


def test_a_stolen_ticket_key_alone_gains_nothing(attacks: Attacks) -> None:
    assert attacks(TICKET_KEY_STOLEN) == set()


def test_without_the_proxys_quote_check_that_key_gains_the_password(attacks: Attacks) -> None:
    assert "password secret" in attacks(without("quote", TICKET_KEY_STOLEN))


def test_an_ephemeral_key_that_outlives_its_session_gives_it_away(attacks: Attacks) -> None:
    assert "password secret" in attacks(leaking("proxy_secret", before="leaks device_key"))
