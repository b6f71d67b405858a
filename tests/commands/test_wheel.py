"""The wheel, installed outside the checkout, takes a study from photos to tags."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from search_or_label.demo.study import draw_study

CHECKOUT = Path(__file__).parents[2]


def call(*command, cwd=None):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    ended = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout + ended.stderr


def test_init_run_and_export_from_the_wheel(folder):
    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=CHECKOUT)
    venv.create("env", symlinks=True)
    python, product = folder / "env/bin/python", folder / "env/bin/search-or-label"
    (wheel,) = folder.glob("*.whl")
    pip = (sys.executable, "-m", "pip", "--python", python)
    call(*pip, "install", "--no-deps", "--no-index", "--no-compile", wheel)
    # This lends the dependencies, but not the checkout: .pth files in a lent folder are not read.
    (site,) = folder.glob("env/lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    origin = call(python, "-c", "import search_or_label as s; print(s.__file__)")
    assert origin.startswith(str(site))
    assert (site / "search_or_label/settings/general.txt").is_file()

    draw_study(folder, photos=60, web_images=10)
    call(product, "init", "photos", "--concepts", "kite", "--web", "web", "--spaces", "color")
    assert "Report: results/report.html" in call(product, "run", "--cores", "2")
    assert "kite" in Path("results/report.html").read_text()
    call(product, "export")
    assert ",kite," in Path("exports/tags.csv").read_text()
