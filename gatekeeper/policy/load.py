"""Read a policy by name or from a file, and fold in what it extends."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from gatekeeper.errors import PolicyError, near_miss
from gatekeeper.model.measurement import Measure
from gatekeeper.plugin.kinds import Metric
from gatekeeper.plugin.registry import Registry
from gatekeeper.policy.loosening import loosenings
from gatekeeper.policy.model import Limits, Policy
from gatekeeper.system.resources import POLICIES
from gatekeeper.system.validation import read_toml, validated

PolicySource = str | PathLike[str]


def shipped() -> dict[str, Path]:
    return {path.stem: path for path in sorted(POLICIES.glob("*.toml"))}


def load_policy(source: PolicySource | Policy, registry: Registry) -> Policy:
    """A shipped policy's name always means that policy, whatever files lie about."""
    if isinstance(source, Policy):
        return source
    return _load(_locate(source, Path()), registry, ())


def metrics_for(policy: Policy, registry: Registry) -> list[Metric]:
    """The metrics that the policy's rules need, and those that it asks to have shown."""
    judged = policy.measures
    return [
        registry.metrics.build(metric.name, policy.settings.get(metric.name), PolicyError)
        for metric in registry.metrics
        if metric.name in policy.also_measure or judged & {m.name for m in metric.measures}
    ]


def _locate(source: PolicySource, folder: Path) -> Path:
    names = shipped()
    if isinstance(source, str) and source in names:
        return names[source]
    if (folder / source).is_file():
        return folder / source
    hint = near_miss(str(source), names)
    raise PolicyError(f"There is no shipped policy or policy file '{source}'. {hint}")


def _load(path: Path, registry: Registry, children: tuple[Path, ...]) -> Policy:
    if path.resolve() in children:
        raise PolicyError(f"{path}: `extends` leads back to this file.")
    document = {"name": path.stem, **read_toml(path, PolicyError)}
    if "loosened" in document:
        raise PolicyError(f"{path}: loosened: is worked out, not declared. Remove it.")
    parent = None
    if isinstance(extends := document.get("extends"), str):
        parent = _load(_locate(extends, path.parent), registry, (*children, path.resolve()))
        # A path would put the custodian's folders into the dossier.
        document = _over(parent, document, path) | {"extends": parent.name}
    policy = validated(Policy, document, str(path), PolicyError)
    if fault := next(_faults(policy, registry), None):
        raise PolicyError(f"{path}: {fault}")
    if path in shipped().values():
        return policy
    loosened = _given_up(policy, parent, registry)
    if (namesake := shipped().get(policy.name)) and policy.name != policy.extends:
        # A certificate gives the name, and its reader would expect the shipped rules.
        loosened += _given_up(policy, _load(namesake, registry, ()), registry)
    return policy.model_copy(update={"loosened": tuple(dict.fromkeys(loosened))})


def _over(parent: Policy, document: dict[str, Any], path: Path) -> dict[str, Any]:
    """Rules and settings merge key by key, `also_measure` adds, and the rest replaces."""
    base = parent.model_dump(mode="json", exclude_none=True, exclude={"description", "loosened"})
    dropped = document.pop("drop", [])
    for name in dropped if isinstance(dropped, list) else [dropped]:
        if base["rules"].pop(str(name), None) is None:
            hint = near_miss(str(name), parent.rules)
            raise PolicyError(f"{path}: drop: '{parent.name}' has no rule '{name}'. {hint}")
    merged = base | document
    for key, depth in {"rules": 2, "settings": 2, "scoreboard": 1}.items():
        merged[key] = _merged(base[key], document.get(key, {}), depth)
    if isinstance(more := document.get("also_measure"), list):
        merged["also_measure"] = base["also_measure"] + more
    for name, rule in merged["rules"].items() if isinstance(merged["rules"], dict) else ():
        if isinstance(rule, dict) and "measure" not in rule:
            fault = f"has no `measure`, and changes no rule of '{parent.name}'"
            raise PolicyError(f"{path}: rules.{name}: {fault}. {near_miss(name, base['rules'])}")
    return merged


def _merged(base: object, own: object, depth: int) -> object:
    if not (depth and isinstance(base, dict) and isinstance(own, dict)):
        return own
    return base | {key: _merged(base.get(key), entry, depth - 1) for key, entry in own.items()}


def _faults(policy: Policy, registry: Registry) -> Iterator[str]:
    if not policy.rules:
        yield 'has no rule. Add one, or add `extends = "standard"`.'
    named = {f"rules.{name}": rule.measures for name, rule in policy.rules.items()}
    named["scoreboard"] = [name for names in policy.scoreboard.values() for name in names]
    for key, measures in named.items():
        for measure in (name for name in measures if name not in registry.measures):
            hint = near_miss(measure, registry.measures)
            yield f"{key}: there is no measure '{measure}'. {hint}"
    for name, rule in policy.rules.items():
        for outcome, bound in rule.bounds.items():
            key = f"rules.{name}.{outcome}"
            yield from _out_of_range(key, bound, registry.measures[rule.measure])
            if unless := bound.unless:
                yield from _out_of_range(f"{key}.unless", unless, registry.measures[unless.measure])
    for metric in (*policy.also_measure, *policy.settings):
        try:
            registry.metrics.build(metric, policy.settings.get(metric), PolicyError)
        except PolicyError as fault:
            yield str(fault)


def _out_of_range(key: str, limits: Limits, measure: Measure) -> Iterator[str]:
    """Catches a percentage written for a share, which would never breach, or always excuse."""
    low, high = measure.range
    floor, ceiling = (low - high, high - low) if limits.against == "reference" else (low, high)
    given = [limit for limit in (limits.below, limits.above) if limit is not None]
    if not all(floor <= limit <= ceiling for limit in given):
        yield f"{key}: is out of range: '{measure.name}' runs from {low:g} to {high:g}."


def _given_up(policy: Policy, parent: Policy | None, registry: Registry) -> tuple[str, ...]:
    if parent is None:
        return ("Extends no shipped policy, so only its own rules were applied.",)
    judged = parent.measures
    retuned = [
        f"Changes the settings of the metric '{metric.name}', which '{parent.name}' judges."
        for metric in metrics_for(parent, registry)
        if judged & {measure.name for measure in metric.measures}
        and metric != registry.metrics.build(metric.name, policy.settings.get(metric.name))
    ]
    return (*parent.loosened, *loosenings(policy, parent), *retuned)
