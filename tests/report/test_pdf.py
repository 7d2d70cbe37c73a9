import base64
import io
import subprocess
import sys
from dataclasses import replace
from datetime import date

import pandas as pd
import pytest
from PIL import Image
from pyhanko.pdf_utils.reader import PdfFileReader

from gatekeeper.errors import InputError
from gatekeeper.plugin import Estimate, Lack, Measurement, Unavailable
from gatekeeper.policy.decide import Waiver
from gatekeeper.report.formats.pdf import render_pdf
from gatekeeper.report.formats.templating import render_html
from tests.report.scenes import COPIED, GAP, RATE, cohort, disclosed, pages_of, profiles

PASSING = Measurement(COPIED, Estimate(0))
ROLES = {"roles": ["privacy-officer", "clinical-lead", "caldicott-guardian"]}


def test_it_is_a_tagged_pdf_a_with_bookmarks_and_the_attachment(tmp_path):
    attachment = '{"é": 1}\r\n'.encode()
    pdf = render_pdf(disclosed(PASSING, profiles), attachment=attachment).pdf
    root = PdfFileReader(io.BytesIO(pdf)).root
    assert b'pdfaid:part="3"' in root["/Metadata"].data
    assert root["/MarkInfo"]["/Marked"]
    assert root["/Outlines"]["/Count"] > 4
    embedded = root["/AF"][0].get_object()
    assert (embedded["/UF"], embedded["/AFRelationship"]) == ("result.json", "/Data")
    assert embedded["/EF"]["/F"].data == attachment


def test_page_one_says_what_an_approver_needs():
    waiver = Waiver("gap", "Age is not analysed.", date(2031, 1, 2), "Dr Waiver")
    rules = {m.name: {"measure": m.name, "fail": {"above": 0.5}} for m in (COPIED, RATE, GAP)}
    record = disclosed(
        Measurement(COPIED, Estimate(4)),
        Unavailable(RATE, Lack.HOLDOUT, "No holdout."),
        Measurement(GAP, Estimate(0.9)),
        release=cohort().drop(columns="ward").assign(extra=cohort(seed=1).age),
        rules={**rules, "gap": {**rules["gap"], "waivable": True}},
        waivers=[waiver],
        loosened=["Drops the rule 'x' of 'standard'."],
    )
    pages = pages_of(render_pdf(record).pdf)
    for expected in (
        "Failed Do not release. It may expose real people.",
        record.release.files[0].sha256,
        "Rows are copies.",
        "People copied: 1–9.",
        "There is no holdout",
        "Nothing has examined the column 'extra'",
        "lacks 1 column of the source: ward",
        "Drops the rule 'x' of 'standard'.",
        "Dr Waiver waived this until 2 January 2031: “Age is not analysed.”",
        "Stop copying.",
        "Internal.",
        f"Page 1 of {len(pages)}",
    ):
        assert expected in pages[0]
    assert "anonymous" not in " ".join(pages).lower()


@pytest.mark.parametrize("loosened", [[], ["Loosens the rule 'copied' of 'standard'."]])
def test_a_pass_reassures_only_under_a_bound_that_was_not_loosened(loosened):
    passing = Measurement(replace(COPIED, upheld="No copies were found."), Estimate(0))
    page = render_html(disclosed(passing, loosened=loosened))
    assert ("No copies were found." in page) == (not loosened)


def test_page_one_is_one_page_however_much_is_wrong():
    long = "A long account of something that is wrong with this release. " * 3
    breaches = [replace(GAP, name=f"gap{n}", breach=f"{n}. {long}") for n in range(15)]
    gaps = [
        Unavailable(replace(RATE, name=f"r{n}"), Lack.EVIDENCE, f"{n}. {long}") for n in range(9)
    ]
    loosened = [f"Drops the rule 'rule-{n}' of 'standard'." for n in range(40)]
    findings = (*(Measurement(measure, Estimate(0.9)) for measure in breaches), *gaps)
    document = render_pdf(disclosed(*findings, loosened=loosened, approvals=ROLES))
    first, second, *_ = pages_of(document.pdf)
    assert all(change in first for change in loosened)
    assert second.startswith("Contents")
    assert {box.page for box in document.signature_boxes.values()} == {0}


def test_each_role_has_an_empty_framed_box_where_it_is_said_to_be():
    document = render_pdf(disclosed(PASSING, approvals=ROLES))
    command = ["pdftoppm", "-gray", "-r", "72", "-l", "1"]
    page = Image.open(io.BytesIO(subprocess.check_output(command, input=document.pdf)))
    assert list(document.signature_boxes) == ROLES["roles"]
    for box in document.signature_boxes.values():
        left, top, right, bottom = (
            box.left,
            page.height - box.top,
            box.right,
            page.height - box.bottom,
        )
        assert (right - left, bottom - top) >= (220, 60)
        assert page.crop((left + 3, top + 3, right - 3, bottom - 3)).getextrema() == (255, 255)
        assert page.crop((left - 2, top + 9, left + 2, bottom - 9)).getextrema()[0] < 200


def test_names_are_printed_as_text():
    names = ["<script>", '<img src="file:secret.png">', "{{ 7 * 7 }}", "a\x1b[31m\u202eb"]
    real = cohort().set_axis(names, axis=1)
    text = " ".join(pages_of(render_pdf(disclosed(PASSING, profiles, real=real)).pdf))
    assert all(name in text for name in names[:3])
    assert "\u202e" not in text


def test_a_character_is_drawn_or_spelt_out_and_never_lost(caplog):
    real = cohort().rename(columns={"age": "年齢", "ward": "\U00016f00"})
    text = " ".join(pages_of(render_pdf(disclosed(PASSING, profiles, real=real)).pdf))
    for name in ("年齢", "\U00016f00"):
        has_font = subprocess.check_output(["fc-list", f":charset={ord(name[0]):x}"])
        assert (name if has_font else f"[U+{ord(name[0]):04X}]") in text
        assert has_font or "Noto fonts" in caplog.text


def test_a_wide_table_gives_a_short_document():
    real = cohort().join(pd.DataFrame({f"test {n}": cohort(seed=n).weight for n in range(126)}))
    record = disclosed(PASSING, profiles, real=real)
    assert len(pages_of(render_pdf(record).pdf)) <= 5
    assert render_html(record).count("The real and synthetic distributions of") == 130


def test_without_pango_the_error_says_what_to_install_and_nothing_is_printed(tmp_path):
    (tmp_path / "weasyprint.py").write_text("print('banner')\nraise OSError('no pango')")
    code = "from gatekeeper.report.formats.pdf import load_weasyprint; load_weasyprint()"
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout == ""
    assert "MissingDependencyError: The PDF needs the system library Pango" in run.stderr


def test_an_organisation_sets_its_logo_wording_and_style(tmp_path):
    Image.new("RGB", (120, 30), "navy").save(tmp_path / "logo.png")
    words = '{% set organisation = "St Elsewhere" %}{% extends "shipped/wording.html" %}'
    (tmp_path / "wording.html").write_text(words, encoding="utf-8-sig")
    (tmp_path / "style.css").write_text("h1 { text-transform: uppercase }")
    record = disclosed(PASSING)
    pdf = render_pdf(record, templates=tmp_path).pdf
    assert pages_of(pdf)[0].startswith("St Elsewhere RELEASE DOSSIER")
    assert b"/Subtype /Image" in pdf
    logo = base64.b64encode((tmp_path / "logo.png").read_bytes()).decode()
    assert logo in render_html(record, tmp_path)


@pytest.mark.parametrize(
    "letterhead",
    [
        '<img src="{secret}">',
        '<img src="secret.png">',
        '<link rel="stylesheet" href="{secret}">',
        '<a rel="attachment" href="{secret}">x</a>',
    ],
)
def test_a_template_fetches_nothing(tmp_path, letterhead):
    Image.new("RGB", (9, 9)).save(secret := tmp_path / "secret.png")
    (tmp_path / "letterhead.html").write_text(letterhead.format(secret=secret.as_uri()))
    with pytest.raises(InputError, match="may fetch nothing"):
        render_pdf(disclosed(PASSING), templates=tmp_path)


def test_a_logo_cannot_bring_in_another_file(tmp_path):
    Image.new("RGB", (9, 9)).save(secret := tmp_path / "secret.png")
    image = f'<image href="{secret.as_uri()}" width="9" height="9"/>'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">{image}</svg>'
    (tmp_path / "logo.svg").write_text(svg)
    assert b"/Subtype /Image" not in render_pdf(disclosed(PASSING), templates=tmp_path).pdf


@pytest.mark.parametrize(
    "line",
    [
        "{{ record.__class__.__mro__ }}",
        "{{ record.parse_file('secret.json') }}",
        "{{ say.unicodedata.lookup }}",
        "{{ image('../secret.png') }}",
        "{% include '../secret.txt' %}",
        "{{ misspelt }}",
        "{{ 1 / 0 }}",
        "{% if %}",
    ],
)
def test_a_template_that_leaves_its_sandbox_or_is_broken_is_refused_by_line(tmp_path, line):
    (tmp_path / "letterhead.html").write_text(f"\n{line}")
    with pytest.raises(InputError, match=r"letterhead\.html, line 2"):
        render_html(disclosed(PASSING), tmp_path)
