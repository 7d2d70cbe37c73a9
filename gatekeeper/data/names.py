"""Column and table names: which two are the same, and what one says of its column."""

import re
from collections.abc import Callable, Iterable

from gatekeeper.data.inference.cells.text import fold

_PEOPLE = "patient|pat|pt|u?subj|subject|person|participant|respondent|member|client|customer|user"
_RECORDS = "record|rec|case|row|serial|study|sample|visit|encounter|account|hospital|nhs|insurance"
_THINGS = "item|site|ward|unit|clinic|centre|center|provider|doctor|drug|test|stay|hadm|spec|order"
_NUMBER = "id|no|nr|nbr|num|number|key|ref|uuid"
_PERSON = rf"(?:{_PEOPLE}|nhs|medicalrecord)(?:{_NUMBER}|code)|patient|subject|person|p?id|mrn"
_CONTACT = (
    r"(?:full|patient)name|e?mail(?:address)?"
    r"|(?:tele|home|cell|work)?(?:phone|mobile)(?:no|number)?|tel(?:no)?|tel[eé](?:fono?|foon|phone)"
    r"|(?:home|street)?address|ssn|passport(?:no|number)?"
)
_WHOSE = "(?:patient|pat|pt|person)?"
_GIVEN_NAME = (
    rf"{_WHOSE}(?:(?:first|given|middle|fore|christian|f)n(?:ames?|m)|name(?:first|given|middle))"
    r"|knownas|nickname|first|middle|vorname|pr[eé]nom|voornaam|förnamn|fornavn|imi[eę]|имя"
)
_SURNAME = (
    rf"{_WHOSE}(?:(?:last|sur|family|maiden|l)n(?:ame|m)|name(?:last|family|maiden))|last|maiden"
    r"|nachname|familienname|nomdefamille|apellidos?|cognome|achternaam|efternamn|nazwisko|фамилия"
)
_POSTCODE = (
    r"(?:^| )(?:p(?:ost(?:al)?)? ?(?:code|cd)|zip ?(?:code|cd|\d)?|plz|postleitzahl|eircode|cep"
    r"|post(?:nr|nummer)|(?:code|c[oó]digo) postal|kod pocztowy|[lm]soa ?\d*|census tract)"
    r"(?: (?:of .*|home|work|residence|patient))?$"
)
_VOCABULARY = "icd|snomed|loinc|rxnorm|rxcui|ndc|cpt|drg|fips|npi"


def compact(name: str) -> str:
    return re.sub(r"[\s_.\-]", "", fold(name))


def paired(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For each name, the known one that is equal, or else the same but for case and spacing."""
    pairs: dict[str, str] = {}
    left, free = list(names), list(known)
    keys: tuple[Callable[[str], str], ...] = (str, fold, compact)
    for key in keys:
        if not (left and free):
            break
        offered, asked = _sole(free, key), _sole(left, key)
        pairs |= {name: offered[k] for k, name in asked.items() if k in offered}
        taken = set(pairs.values())
        left, free = [n for n in left if n not in pairs], [n for n in free if n not in taken]
    return pairs


def _sole(names: list[str], key: Callable[[str], str]) -> dict[str, str]:
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(key(name), []).append(name)
    return {k: group[0] for k, group in groups.items() if len(group) == 1}


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def unnamed(position: int) -> str:
    return f"unnamed {position + 1}"


def names_a_person(name: str) -> bool:
    return re.fullmatch(_PERSON, compact(name)) is not None


def names_a_contact(name: str) -> bool:
    return re.fullmatch(_CONTACT, compact(name)) is not None or names_part_of_a_name(name)


def names_an_identifier(name: str) -> bool:
    parts = words(name)
    return (
        bool({"id", "uuid", "guid", "identifier", "mrn"} & {*parts[:1], *parts[-1:]})
        or re.fullmatch(rf"(?:{_RECORDS})(?:{_NUMBER})|key", compact(name)) is not None
        or names_a_person(name)
        or names_a_contact(name)
    )


def names_a_number(name: str) -> bool:
    """Such as `admission_no` or `Fallnummer`, but also `cell number`."""
    ending = rf"(?:^| )(?:{_NUMBER}|{_RECORDS}|chart|code|acct|csn|sk)$"
    ending += r"|(?:number|nummer|nr)$|^num[eé]ro "
    return re.search(ending, " ".join(words(name))) is not None or name.endswith("#")


def names_a_name(name: str) -> bool:
    """Of anything: a person, a drug or a ward."""
    return bool({"name", "nombre", "nome", "nom", "naam", "namn", "navn"} & set(words(name)))


def names_part_of_a_name(name: str) -> bool:
    pattern = rf"{_GIVEN_NAME}|{_SURNAME}|.*(?:first|last|sur|fore|given|family)name"
    return re.fullmatch(pattern, compact(name)) is not None


def names_a_given_name(name: str) -> bool:
    return re.fullmatch(rf"{_GIVEN_NAME}|.*(?:first|fore|given)name", compact(name)) is not None


def names_a_postcode(name: str) -> bool:
    return re.search(_POSTCODE, " ".join(words(name))) is not None


def names_a_concept(name: str) -> bool:
    """An entry in a vocabulary, which describes a record and never names one."""
    pattern = rf"(?:concept ?id(?: \d)?|(?:^| )(?:{_VOCABULARY}) ?\d*(?: code)?)$"
    return re.search(pattern, " ".join(words(name))) is not None


def names_a_label(name: str) -> bool:
    """Whether whole numbers under this name are codes or keys, and no amounts."""
    is_key = re.search(r"(?:^| )(?:id|uuid|guid|key)$|code$", " ".join(words(name)))
    is_joined = re.fullmatch(rf"(?:{_PEOPLE}|{_RECORDS}|{_THINGS})id", compact(name))
    return bool(is_key or is_joined) or names_a_postcode(name) or names_a_concept(name)


def names_a_counter(name: str) -> bool:
    """As R, pandas and people head a column of row numbers."""
    counters = r"unnamed:?\d+|index|idx|indexlevel0|level0|rows?|rownames|obs|n[or]|#|seqn?"
    return name in ("X", "X1", "V1", "...1") or re.fullmatch(counters, compact(name)) is not None


def names_a_code(name: str) -> bool:
    code = r"code|icd\d*|diag\d*|diagnosis|dx\d*|zip|postcode|zipcode"
    return any(re.fullmatch(code, word) for word in words(name))


def names_a_date(name: str) -> bool:
    date = r".*(?<!candi)(?<!vali)(?:date|datum)|dt|dat|dob|dod"
    date += "|birth(?:day)?|born|fecha|month|period|yy+mm(?:dd)?"
    date = "date" if "id" in words(name) else date  # a warehouse's `admit_date_id`
    return any(re.fullmatch(date, word) for word in words(name))


def names_a_time_of_day(name: str) -> bool:
    time = r".*(?:time|zeit)|tm|hhmm(?:ss)?|hour|heure|hora|arrival|departure"
    return any(re.fullmatch(time, word) for word in words(name))


def names_a_fine_measurement(name: str) -> bool:
    """One that may have eight digits or more in every row: a moment, a place or a total."""
    fine = (
        r"ts|epoch|ms|ns|sec(?:ond)?s?|lat(?:itude)?|lon(?:g|gitude)?|lng|[xy]|(?:north|east)ing"
        r"|pos(?:ition)?|start|end|reads|count|total|amount|cost|income|revenue|bytes|size"
    )
    is_fine = any(re.fullmatch(fine, word) for word in words(name))
    return is_fine or names_a_time(name) or names_a_date(name) or names_a_time_of_day(name)


def names_a_time(name: str) -> bool:
    time = r"(?:day|week|month|year|time|date|visit|wave|period|occasion)s?|timestamp|seq|t"
    return any(re.fullmatch(time, word) for word in words(name))
