from xml.etree import ElementTree

import pytest
from labelled_pools import finish, select_study, truth

import tiebreak
from tiebreak.report.study import study_page


def texts(study):
    """Those of the wide chart of the bound. The bound's own is the bold one."""
    page = study_page(study.verify())
    svg = page[page.index("<svg") : page.index("</svg>") + len("</svg>")]
    found = list(ElementTree.fromstring(svg.replace("xlink:", "")).iter("text"))
    (bound,) = (text for text in found if " 700" in text.get("style"))
    return bound, {text.text: text for text in found if text is not bound}


def test_the_bound_is_written_at_its_own_height_and_not_on_the_targets_line():
    study = select_study()
    finish(study)
    bound, ticks = texts(study)
    assert bound.text == "0"
    assert float(bound.get("y")) == pytest.approx(float(ticks["0"].get("y")), abs=3)


@pytest.mark.parametrize("status", ["certified", "conditional"])
def test_only_a_certified_bound_is_green(status):
    study, labels = select_study(), truth()
    if status == "conditional":
        labels = [label if row % 3 == 0 else tiebreak.SKIP for row, label in enumerate(labels)]
    result = finish(study, labels)
    assert result.status == status
    assert ("--good" in texts(study)[0].get("style")) == result.certified
