"""JUnit XML for pipelines: a test case for each rule."""

from xml.etree import ElementTree

from gatekeeper.model.verdict import Outcome
from gatekeeper.report.disclosed import Disclosed, ShownRule
from gatekeeper.report.wording import OUTCOMES, listed, printable

_TAGS = {
    Outcome.FAIL: "failure",
    Outcome.INCONCLUSIVE: "error",
    Outcome.WAIVED: "skipped",
    Outcome.NOT_APPLICABLE: "skipped",
}
_TOTALS = {"tests": "*", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}


def junit_xml(disclosed: Disclosed) -> str:
    root = ElementTree.Element("testsuites")
    suite = _child(
        root, "testsuite", name=f"{disclosed.release.name} under {disclosed.policy.name}"
    )
    for rule in disclosed.rules:
        _add_case(suite, rule)
    if all(rule.outcome is Outcome.NOT_APPLICABLE for rule in disclosed.rules):
        case = _child(suite, "testcase", classname="gatekeeper", name="verdict")
        _child(case, "error", message="Inconclusive: no rule applied to this release.")
    for total, path in _TOTALS.items():
        for element in (root, suite):
            element.set(total, str(len(suite.findall(path))))
    suite.set("timestamp", f"{disclosed.created:%Y-%m-%dT%H:%M:%S}")
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _add_case(suite: ElementTree.Element, rule: ShownRule) -> None:
    case = _child(suite, "testcase", classname=f"gatekeeper.{rule.group}", name=rule.id)
    message = f"{OUTCOMES[rule.outcome]}: {rule.title}. {rule.finding}"
    if tag := _TAGS.get(rule.outcome):
        # GitLab shows the body alone, and other readers the message alone.
        columns = rule.columns and f"Columns: {listed(rule.columns, 12)}."
        lines = filter(None, (message, columns, rule.bounds, rule.advice))
        _child(case, tag, message=message).text = "\n".join(printable(str(line)) for line in lines)
    else:
        _child(case, "system-out").text = printable(message)


def _child(parent: ElementTree.Element, tag: str, **attributes: str) -> ElementTree.Element:
    """ElementTree writes control characters as they are, and XML forbids them."""
    return ElementTree.SubElement(parent, tag, {k: printable(v) for k, v in attributes.items()})
