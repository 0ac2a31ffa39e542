"""What can be checked of the Zephyr port without Zephyr. Its own C files are not compiled."""

import re
import subprocess

import pytest
import yaml
from devicetree import dtlib

BOARDS = ["devkit_pico", "devkit_pico2", "sgxusb_r1"]
BUS_SIGNALS = {
    "I2C0_SDA": "atecc_sda",
    "I2C0_SCL": "atecc_scl",
    "I2C1_SDA": "oled_sda",
    "I2C1_SCL": "oled_scl",
    "SPI0_SCK": "host_sck",
    "SPI0_TX": "host_mosi",
    "SPI0_RX": "host_miso",
}
FUNCTION = re.compile(r"^\w[\w *]*\b(port_\w+)\([^;{]*\)\s*([;{])", re.MULTILINE)


@pytest.fixture(scope="module")
def port(root):
    return root / "firmware/ports/zephyr"


@pytest.fixture(scope="module")
def binding(port):
    return yaml.safe_load((port / "dts/bindings/sgxusb,proxy.yaml").read_text())


@pytest.fixture(scope="module", params=BOARDS)
def board(request):
    return request.param


@pytest.fixture(scope="module")
def overlay(port, board, tmp_path_factory):
    """Preprocessed, with Zephyr's macros left as names."""
    folder = tmp_path_factory.mktemp("overlay")
    command = ["cmake", f"-DSGXUSB_BOARD={board}", "-P", port / "board.cmake"]
    subprocess.run(command, cwd=folder, check=True)
    source = re.sub(r"#include .*", "", (folder / "proxy.overlay").read_text())
    command = ["cpp", "-P", "-undef", "-x", "assembler-with-cpp"]
    return subprocess.run(command, input=source, text=True, capture_output=True, check=True).stdout


@pytest.fixture(scope="module")
def tree(overlay, tmp_path_factory):
    """Over an empty node for each label that it expects of Zephyr's board, with macros as 0."""
    foreign = set(re.findall(r"&(\w+)", overlay)) - set(re.findall(r"(\w+):", overlay))
    nodes = "".join(f"{label}: {label} {{}};" for label in foreign)
    body = re.sub(r"\b[A-Z][A-Z0-9_]+\b", "0", overlay)
    path = tmp_path_factory.mktemp("tree") / "proxy.dts"
    path.write_text(f"/dts-v1/; / {{ {nodes} }}; {body}")
    return dtlib.DT(str(path))


def test_every_board_is_checked_and_built(root, pin_maps):
    workflow = yaml.safe_load((root / ".github/workflows/zephyr.yml").read_text())
    assert workflow["jobs"]["build"]["strategy"]["matrix"]["board"] == BOARDS == sorted(pin_maps)


def test_overlay_has_exactly_the_pins_of_the_pin_map(overlay, board, pin_maps):
    gpios = re.findall(r"([\w-]+)-gpios = <&gpio0 (\d+) ", overlay)
    muxed = re.findall(r"<(\w+)_P(\d+)>", overlay)
    pins = {name.replace("-", "_"): int(pin) for name, pin in gpios}
    pins |= {BUS_SIGNALS[function]: int(pin) for function, pin in muxed}
    assert pins == pin_maps[board]


def test_proxy_node_follows_its_binding(tree, binding):
    properties = dict(tree.label2node["proxy"].props)
    assert properties.pop("compatible").to_string() == binding["compatible"]
    required = {name for name, rule in binding["properties"].items() if rule.get("required")}
    assert required <= properties.keys() <= binding["properties"].keys()


def test_sources_use_the_nodes_and_properties_that_exist(port, tree, binding):
    code = "".join(path.read_text() for path in port.glob("*.[ch]"))
    assert set(re.findall(r"DT_NODELABEL\((\w+)\)", code)) <= tree.label2node.keys()
    used = set(re.findall(r"\(PROXY_NODE, (\w+)", code))
    assert used == {name.replace("-", "_") for name in binding["properties"]}


def test_sources_use_the_options_that_kconfig_defines(port):
    code = "".join(path.read_text() for path in port.glob("*.[ch]"))
    defined = re.findall(r"^config (\w+)\n\tint", (port / "Kconfig").read_text(), re.MULTILINE)
    assert set(re.findall(r"CONFIG_(SGXUSB_\w+)", code)) == set(defined)


def test_port_defines_every_function_of_port_h(root, port):
    declared = {name for name, _ in FUNCTION.findall((root / "firmware/port.h").read_text())}
    shared = [port / "../pages.c", port / "../pico/otp.c"]
    code = "".join(path.read_text() for path in [*port.glob("*.c"), *shared])
    assert {name for name, ending in FUNCTION.findall(code) if ending == "{"} == declared


def test_usb_host_compiles_with_this_ports_tinyusb_configuration(root, port):
    tinyusb = root / ".deps/tinyusb/src"
    sources = [tinyusb / "tusb.c", tinyusb / "host/usbh.c", *root.glob("firmware/usb/*.c")]
    includes = [f"-I{path}" for path in (port, root / "firmware", root / "protocol/include")]
    compiler = ["arm-none-eabi-gcc", "-mcpu=cortex-m0plus", "-fsyntax-only", "-Wall", "-Werror"]
    subprocess.run([*compiler, *includes, "-isystem", tinyusb, *sources], check=True)
