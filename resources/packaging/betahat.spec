# The PyInstaller recipe. build.py runs it.
import plistlib
import re
import sys
from pathlib import Path

from PyInstaller.depend.bindepend import get_imports
from PyInstaller.utils.hooks import collect_data_files, collect_submodules

from betahat_resources import FOLDER, MANUAL
from simcore.version import __version__

HERE = Path(SPECPATH)
UNUSED_MODULES = [
    *("tkinter", "statsmodels", "pytest", "hypothesis", "mypy", "IPython", "setuptools", "wx"),
    *("dask", "distributed", "readline", "sqlite3", "ssl", "_ssl", "PIL.AvifImagePlugin", "PIL._avif", "PIL._webp"),
    *(f"PySide6.Qt{name}" for name in ("Network", "Qml", "Quick", "Test", "UiTools", "DBus", "Designer")),
    *(f"scipy.{name}" for name in "cluster datasets differentiate fft fftpack integrate interpolate io".split()),
    *(f"scipy.{name}" for name in "ndimage odr optimize signal sparse spatial stats".split()),
]
UNUSED_FILES = re.compile(
    r"Qt6(Network|Qml|Quick|Pdf|VirtualKeyboard|EglF)|/translations/|sample_data|pyqtgraph/(examples|colors)"
    r"|plugins/(tls|networkinformation|egldeviceintegrations|generic)/|imageformats/(lib)?q(tiff|webp|tga|wbmp|pdf)"
    r"|q(eglfs|linuxfb|vnc|vkkhrdisplay|minimalegl|gtk3)"
)

analysis = Analysis(
    [str(HERE / "entry.py")],
    datas=[
        *collect_data_files("betahat_resources"),
        *(data for name in ("ziamath", "ziafont", "latex2mathml", "pptx") for data in collect_data_files(name)),
        (str(MANUAL), "betahat_resources/manual"),
    ],
    hiddenimports=[
        *collect_submodules("simcore"),
        *collect_submodules("betahat"),
        *collect_submodules("wakepy"),
        *(f"matplotlib.backends.backend_{name}" for name in ("agg", "svg", "pdf")),
        *("scipy.special", "ziamath.fonts", "ziafont.fonts"),
    ],
    hooksconfig={"matplotlib": {"backends": ["Agg"]}},
    excludes=UNUSED_MODULES,
    module_collection_mode={"pptx": "pyz+py"},  # it finds its templates by way of oxml/.., which must exist
)


def used(entries):
    return [entry for entry in entries if not UNUSED_FILES.search(Path(entry[0]).as_posix())]


def with_python_s_builds(entries):
    """Conda's Python needs its own expat and zlib, where PyInstaller may have met the desktop's first."""
    modules = [source for name, source, _ in entries if "lib-dynload" in name]
    builds = {name: source for module in modules for name, source in get_imports(module) if source}
    return [(name, builds.get(name, source), kind) for name, source, kind in entries]


def from_the_desktop(entry):
    """Every Linux desktop has its own build of these, and its graphics drivers need that one."""
    return entry[1].startswith(("/lib/", "/usr/lib/")) and not re.search(
        r"python|libxcb-(cursor|icccm|image|keysyms|render-util|util|xkb|shape)|libxkbcommon|libffi|libbz2|liblzma"
        r"|libcrypto",
        entry[1],
    )


archive = PYZ(analysis.pure)
icon = str(FOLDER / ("icon.icns" if sys.platform == "darwin" else "icon.ico"))
programs = [
    EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon)
    for name, console in [("betahat", False), *[("betahat-cli", True)] * (sys.platform != "linux")]
]
binaries = [entry for entry in with_python_s_builds(used(analysis.binaries)) if not from_the_desktop(entry)]
folder = COLLECT(*programs, binaries, used(analysis.datas), name="betahat")
if sys.platform == "darwin":
    with (HERE / "Info.plist").open("rb") as file:
        about = plistlib.load(file)
    BUNDLE(folder, name="Betahat.app", icon=icon, bundle_identifier="org.betahat.Betahat", version=__version__,
           info_plist=about)
