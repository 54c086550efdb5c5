"""Help, usage errors, man pages, completion and the pkg-config file."""
import re
import shlex
from pathlib import Path

import pytest
from harness import BUILD, CONFIG, SOURCE, TARRY, compiled, mpirun, need, run, tarry

COMMANDS = re.findall(r"X\((\w+)\)", (SOURCE / "analyzer/commands/commands.h").read_text())


def test_version_and_overview():
    assert tarry("--version").stdout == f"tarry {CONFIG['version']}\n"
    assert re.findall(r"^  (\w+)  ", tarry("--help").stdout, re.MULTILINE) == COMMANDS
    assert "Usage:" in tarry(status=2).stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_and_is_in_the_manual(command):
    text = tarry(command, "--help").stdout
    assert f"tarry {command} [OPTIONS]" in text and text == tarry("help", command).stdout
    manual = (SOURCE / "docs/commands.md").read_text().split(f"`tarry {command}`\n")[1].split("\n## ")[0]
    for option in set(re.findall(r"^ {2}.{4}(--[a-z-]+)", text, re.MULTILINE)) - {"--help"}:
        assert option in manual


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_man_pages_are_well_formed(command):
    tarry_page = tarry("help", "--man", *command).stdout
    with open("page.1", "w") as page:
        page.write(tarry_page)
    assert run(need("mandoc"), "-T", "lint", "-W", "warning", "page.1").stdout == ""
    assert ".SH SYNOPSIS" in tarry_page


@pytest.mark.parametrize("line, message", [
    ("reprot", "did you mean 'report'?"),
    ("--verison", "did you mean '--version'?"),
    ("report out --fromat json", "did you mean '--format'?"),
    ("report out --format jsno", "did you mean 'json'?"),
    ("report out --format pdf", "it takes text|json|csv|html|cube"),
    ("report out --pattern late_sendr", "did you mean 'late_sender'?"),
    ("report out --top 0", "a whole number above 0"),
    ("report out --top", "--top needs a value"),
    ("report out -z", "unknown option '-z'"),
    ("report", "report needs OUT"),
    ("report a b", "unexpected argument 'b'"),
    ("diff a b --fail-above much", "takes a number"),
    ("jobs", "jobs needs FOLDER..."),
    ("jobs site --parallel 0", "a whole number above 0"),
    ("run --", "run needs"),
])
def test_wrong_usage_gets_one_line(line, message):
    result = tarry(*line.split(), status=2)
    assert message in result.stderr and result.stderr.count("\n") == 1 and not result.stdout


@pytest.mark.parametrize("line, offers", [
    ("doc", "doctor"), ("help sca", "scaling"), ("report --fo", "--format"),
    ("report --format c", "csv cube"),
    ("report --format = h", "html"), ("report -f j", "json"), ("report out --pattern late_se", "late_sender"),
    ("report ou", ""), ("run -- mpirun --no", ""), ("jo", "jobs"), ("jobs site -f c", "csv"),
])
def test_completion(line, offers):
    words = [str(TARRY), *line.split()]
    script = f"""source {shlex.quote(str(SOURCE / 'analyzer/share/tarry.bash'))}
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        _tarry {shlex.join([words[0], words[-1], words[-2]])}; echo "${{COMPREPLY[*]}}" """
    assert run("bash", "-c", script).stdout == offers + "\n"


def test_an_installation_has_manuals_completion_and_a_pkg_config_file():
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", Path("root").resolve())
    pages = {page.name for page in Path().glob("root/**/man1/*")}
    assert pages == {"tarry.1", *(f"tarry-{command}.1" for command in COMMANDS)}
    assert list(Path().glob("root/**/bash-completion/completions/tarry"))
    (description,) = Path().resolve().glob("root/**/tarry.pc")
    flags = run("pkg-config", "--cflags", "--libs", description).stdout.split()
    mpirun(2, str(compiled("ring.c", *flags)), env={"TARRY_TRACE": "linked"})
    assert Path("linked/traces.otf2").exists()
