"""The SGX backend's entry.c, run outside an enclave against a hostile host."""

import hashlib
import subprocess
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_private_key

MODULUS_SIZE = 384


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    path = tmp_path_factory.mktemp("sgx-entry") / "key.pem"
    subprocess.run(["openssl", "genrsa", "-3", "-out", path, str(8 * MODULUS_SIZE)], check=True)
    return path


@pytest.fixture(scope="module")
def signer(key):
    """MRSIGNER as the CPU computes it from a SIGSTRUCT."""
    private = load_pem_private_key(key.read_bytes(), None, unsafe_skip_rsa_key_validation=True)
    modulus = private.public_key().public_numbers().n
    return hashlib.sha256(modulus.to_bytes(MODULUS_SIZE, "little")).digest()


@pytest.fixture(scope="module")
def enter(root, key):
    enclave = root / "host-enclave"
    script = key.with_name("signer.cmake")
    script.write_text(
        f"include({enclave}/cmake/sgx_app.cmake)\n"
        f"sgxusb_signer_of({key} signer)\n"
        "message(${signer})\n"
    )
    built_for = subprocess.check_output(["cmake", "-P", script], stderr=subprocess.STDOUT)
    program = key.with_name("driver")
    driver = Path(__file__).with_name("sgx_entry_driver.c")
    sources = [enclave / "backends/sgx/entry.c", enclave / "backends/sgx/words.c", driver]
    folders = [enclave, enclave / "include", root / "protocol/include", root / ".deps/sgx-headers"]
    options = [b"-DSIGNER=" + built_for.strip(), *(f"-I{folder}" for folder in folders)]
    subprocess.run(["cc", *options, *sources, "-o", program], check=True)

    def run(signed_by, claimed=0):
        return subprocess.run([program, str(claimed)], input=signed_by, capture_output=True)

    return run


def test_an_enclave_starts_only_under_the_key_that_it_was_built_for(enter, signer):
    assert enter(signer).returncode == 0
    resigned = enter(signer[:-1] + bytes([signer[-1] ^ 1]))
    assert resigned.returncode != 0
    assert resigned.stdout == b"the enclave was built for another signing key\n"


@pytest.mark.parametrize(
    ("claimed", "buffer"),
    [(0, b"...."), (2, b"hh.."), (4, b"hhhh"), (5, b"...."), (-1, b"...."), (2**32 + 1, b"....")],
)
def test_the_host_writes_only_the_bytes_that_it_declares(enter, signer, claimed, buffer):
    assert enter(signer, claimed).stdout == buffer + b"\n"
