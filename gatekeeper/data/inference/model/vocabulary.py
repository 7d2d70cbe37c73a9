"""What the names of tables and of their keys say."""

import re

from gatekeeper.data.names import compact, names_an_identifier, words

_PATIENTS = (
    r"pa[tcz]ient\w{0,3}|pazient[ei]|person(?:en|a|ne)?|people|subject|participant|respondent"
    r"|individual|beneficiar[yi]e?|enrollee|proband(?:en)?"
)
_OTHER_PEOPLE = r"member|client|customer|resident|student|employee|user|demographic|demo|cohort"
_INSTITUTIONS = (
    r"clinic|hospital|site|cent(?:er|re)|practice|ward|unit|department|facilit[yi]e?|trust|school"
    r"|organi[sz]ation|provider|practitioner|doctor|physician|clinician|gp|nurse|surgeon|staff"
    r"|caregiver|prescriber|pharmac[yi]e?|payer|payor|insurer|region|district|count(?:r?y|r?ie)"
)
_VOCABULARIES = (
    r"code|codebook|codelist|dictionar[yi]e?|lookup|vocabular[yi]e?|concept|type|categor[yi]e?"
    r"|catalog(?:ue)?|formulary|icd\d*|loinc|snomed|atc"
)
_HOMES = r"address|household|famil[yi]e?|location|home|contact"
_TRAITS = (
    r"sex[eo]?|gender|geschlecht|geslacht|sesso|kön|dob|born|birth(?:date|day|year|dt)"
    r"|(?:date|year)ofbirth|geb(?:urts|oorte)?(?:datum|dat|jahr)|(?:date|fecha)(?:de)?na(?:issance|cimiento)"
)
_PREFIXES = {"d", "dim", "lk", "lkp", "lu", "ref", "lookup", "dict"}


def _ends_with(pattern: str, name: str) -> bool:
    parts = [word for word in words(name) if word not in ("data", "table", "info", "list", "id")]
    return re.fullmatch(rf"(?:{pattern})(?:e?s)?", parts[-1] if parts else "") is not None


def names_patients(table: str) -> bool:
    return _ends_with(_PATIENTS, table)


def names_people(table: str) -> bool:
    return _ends_with(_OTHER_PEOPLE, table)


def names_a_lookup(name: str) -> bool:
    """Of a table, or of the column that points at one."""
    if names_patients(name) or names_people(name):
        return False
    is_marked = len(words(name)) > 1 and words(name)[0] in _PREFIXES
    return is_marked or _ends_with(f"{_INSTITUTIONS}|{_VOCABULARIES}", name)


def names_a_home(table: str) -> bool:
    return _ends_with(_HOMES, table)


def names_a_trait(column: str) -> bool:
    """What only a person has."""
    is_worded = {"sex", "gender", "male", "female", "dob", "born"} & set(words(column))
    return bool(is_worded) or "birth" in compact(column) or names_a_fixed_trait(column)


def names_a_fixed_trait(column: str) -> bool:
    """The person's own sex or date of birth, which is the same in each of their rows."""
    return (
        re.fullmatch(rf"(?:pat(?:ient)?|pt)?(?:{_TRAITS})(?:c|cd|code)?", compact(column))
        is not None
    )


def names_a_key(column: str) -> bool:
    ending = r"(?<=\w\w\w)id$|(?:^| )(?:key|no|nr|nbr|num|number|ref)$"
    return names_an_identifier(column) or re.search(ending, " ".join(words(column))) is not None


def names_a_pointer(column: str) -> bool:
    """A key, or a relation to another row, such as `mother` or `readmission_of`."""
    relation = r".* (?:of|by)|mother|father|parent|partner|spouse|twin|sibling|donor|previous"
    return names_a_key(column) or re.fullmatch(relation, " ".join(words(column))) is not None


def is_generic(column: str) -> bool:
    """A name that any table may give to a key of its own."""
    return compact(column) in ("id", "key", "uuid", "guid", "pk", "no", "nr", "code", "name")


def names_a_row_number(column: str) -> bool:
    return compact(column) in ("rowid", "rownum", "rownumber", "rowno")


def names_a_sequence(column: str) -> bool:
    """Such as `visit_no`, which tells one person's rows apart."""
    ending = r"(?:id|no|nr|num|number|seq|sequence|index|instance|line|visit|wave|round|cycle)$"
    return re.search(rf"{ending}|event|episode", compact(column)) is not None


def stems(table: str) -> set[str]:
    """How a foreign key may call the table: `stay` for tbl_stays."""
    parts = words(table)
    own = "".join(parts[1:] if parts[1:] and parts[0] in {*_PREFIXES, "tbl", "t"} else parts)
    endings = (
        ("s", ""),
        ("es", ""),
        ("ies", "y"),
        ("es", "is"),
        ("en", ""),
        ("people", "person"),
        ("children", "child"),
    )
    singular = {own.removesuffix(end) + new for end, new in endings if own.endswith(end)}
    return {compact(table), own, *singular} - {""}
