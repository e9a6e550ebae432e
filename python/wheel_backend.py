"""Makes the wheel: the package, with the programs in its folder `program`.

pip calls this as its build backend (PEP 517), which compiles the programs against this system's
libraries. tools/package runs it as a script, on programs that carry their libraries:

    wheel_backend.py PROGRAM_FOLDER OUTPUT_FOLDER
"""

from __future__ import annotations

import base64
import hashlib
import platform
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
# The programs are not Python extensions, so any Python 3 will do.
TAG = f"py3-none-linux_{platform.machine()}"
COMMANDS = """[console_scripts]
fabricsim = fabricsim._program:become_fabricsim
fabricsim-probe = fabricsim._program:become_probe
"""


def _version() -> str:
    return str(re.findall(r"^ +VERSION (\S+)$", (ROOT / "CMakeLists.txt").read_text(), re.M)[0])


def _metadata() -> str:
    return (HERE / "METADATA").read_text().format(version=_version())


def _record_line(name: str, contents: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(contents)}\n"


def write_wheel(programs: Path, folder: Path) -> str:
    stem = f"fabricsim-{_version()}"
    info = f"{stem}.dist-info"
    name = f"{stem}-{TAG}.whl"
    with zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as out:
        for source, target in ((HERE / "fabricsim", "fabricsim"), (programs, "fabricsim/program")):
            for path in sorted(source.rglob("*")):
                if path.is_file() and path.suffix != ".pyc":
                    out.write(path, f"{target}/{path.relative_to(source)}")
        out.write(ROOT / "LICENSE", f"{info}/LICENSE")
        out.writestr(f"{info}/METADATA", _metadata())
        out.writestr(f"{info}/entry_points.txt", COMMANDS)
        out.writestr(f"{info}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {TAG}\n")
        record = "".join(_record_line(each, out.read(each)) for each in out.namelist())
        out.writestr(f"{info}/RECORD", f"{record}{info}/RECORD,,\n")
    return name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    build = ROOT / "build-wheel"
    # Libraries outside the loader's path, such as a SimGrid in the home folder, stay found.
    command = [str(ROOT / "tools/build"), str(build), "all"]
    if subprocess.run([*command, "-DCMAKE_INSTALL_RPATH_USE_LINK_PATH=ON"]).returncode != 0:
        sys.exit("fabricsim did not build; docs/install.md lists what it needs")
    with tempfile.TemporaryDirectory() as prefix:
        subprocess.run(["cmake", "--install", build, "--strip", "--prefix", prefix], check=True)
        return write_wheel(Path(prefix, "bin"), Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    stem = f"fabricsim-{_version()}"
    with tempfile.TemporaryDirectory() as scratch:
        metadata = Path(scratch, "PKG-INFO")
        metadata.write_text(_metadata())
        archive = Path(sdist_directory, f"{stem}.tar.gz").resolve()
        options = [f"--prefix={stem}/", f"--add-file={metadata}", f"--output={archive}"]
        subprocess.run(["git", "archive", *options, "HEAD"], cwd=ROOT, check=True)
    return archive.name


if __name__ == "__main__":
    write_wheel(Path(sys.argv[1]), Path(sys.argv[2]))
