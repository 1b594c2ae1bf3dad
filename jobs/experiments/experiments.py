"""A/B tests: split playlists or listeners among models, and measure what each arm then does."""

import re
from collections.abc import Iterator, Mapping, Sequence
from string import ascii_uppercase
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from jobs.evaluation.metrics.estimates import Estimate
from jobs.experiments.cautions import SPLIT_ALARM
from jobs.models.registry import Registry
from jobs.settings.base import ModelName
from jobs.validation import Section
from warehouse import experiments as store
from warehouse.activity import Activity, read_activity, save_lifts
from warehouse.data.arrays import Booleans, Floats
from warehouse.db.database import SqlDatabase
from warehouse.db.query import read_view
from warehouse.experiments import BUCKETS, Arm, Experiment
from warehouse.text import counted
from warehouse.units import Unit
from warehouse.wording import option

Metric = Literal["clicks", "clicked", "saves", "purchases", "revenue", "seconds", "click_rate"]
_BAD_SPLIT = "the split is not as planned"
_NO_VERDICT = {"verdict": None, "reason": _BAD_SPLIT}
_COMPARED = ("lift", "ci_low", "ci_high", "p_value", "p_holm", "verdict", "units_needed", "reason")


def _parts(text: object) -> object:
    return re.split(r"\s*[,/]\s*", text.strip()) if isinstance(text, str) else text


def _fraction(text: object) -> object:
    return float(text[:-1]) / 100 if isinstance(text, str) and text.endswith("%") else text


def _metric(name: str) -> str:
    if name not in get_args(Metric) and not re.fullmatch(r"click_rate:.{1,500}", name):
        raise ValueError(f"give one of {', '.join(get_args(Metric))}, or click_rate:SHELF")
    return name


Fraction = Annotated[float, BeforeValidator(_fraction)]


class ExperimentDesign(Section):
    """The options of a new A/B test: its models, their weights and the units to randomise."""

    name: str = Field(pattern=r"^\w[\w.-]{0,99}$")
    models: Annotated[list[ModelName], BeforeValidator(_parts)] = Field(min_length=2, max_length=26)
    weights: Annotated[list[Annotated[float, Field(gt=0, le=1e6)]], BeforeValidator(_parts)] = (
        Field(default=[])
    )
    unit: Unit | None = None
    share: Fraction = Field(default=1, ge=1 / BUCKETS, le=1)
    salt: str | None = Field(default=None, max_length=200)
    metric: Annotated[str, AfterValidator(_metric)] = "clicks"

    @model_validator(mode="after")
    def _has_a_weight_each(self) -> Self:
        if self.weights and len(self.weights) != len(self.models):
            raise ValueError(f"give a weight for each model, as in {option('weights', '95/5')}")
        return self


class Power(Section):
    """The relative lift for which the required sample size is calculated."""

    effect: Fraction = Field(default=0.05, ge=1e-6, le=100)


def create_experiment(
    database: SqlDatabase, design: ExperimentDesign, registry: Registry
) -> Experiment:
    weights = design.weights or [1.0] * len(design.models)
    arms = [
        Arm(arm, model, weight / sum(weights))
        for arm, model, weight in zip(ascii_uppercase, design.models, weights, strict=False)
    ]
    for_playlists = all(registry.suits("playlists", model) for model in design.models)
    unit = design.unit or (Unit.PLAYLIST if for_playlists else Unit.LISTENER)
    choices = {"salt": design.salt or design.name, "metric": design.metric}
    return store.add_experiment(database, design.name, unit, arms, design.share, **choices)


def update_analysis(database: SqlDatabase, name: str) -> None:
    """Analyse an A/B test again, for the same effect as the last time."""
    stored: list[Any] = [*read_view(database, "experiment_results", experiment=name).values]
    analyse_experiment(database, name, stored[0].effect if stored else Power().effect)


def analyse_experiment(database: SqlDatabase, name: str, effect: float) -> list[str]:
    """Replace a test's rows in `experiment_results`, and return notes on what counted.

    If any exposures are logged, only the exposed units count. Otherwise every assigned unit does.
    """
    from jobs.experiments.lift import split_p_value

    experiment = store.find_experiment(database, name)
    activity = read_activity(database, experiment)
    units, shelves = activity.units, activity.shelves
    is_counted = units["exposures"] > 0
    notes = [*_what_counted(experiment.unit, is_counted, activity)]
    if not is_counted.any():
        is_counted = ~is_counted
    members = {arm: is_counted & (units["arm"] == arm.arm) for arm in experiment.arms}
    sizes = [int(np.count_nonzero(each)) for each in members.values()]
    split = split_p_value(sizes, [arm.weight for arm in members])
    broken = split is not None and split < SPLIT_ALARM
    samples = {
        metric: {arm: Sample.of_totals(units[metric][at]) for arm, at in members.items()}
        for metric in get_args(Metric)
        if metric != "click_rate" and (units[metric].any() or metric == experiment.metric)
    }
    if units["exposures"].any() or experiment.metric == "click_rate":
        samples["click_rate"] = _click_rates(experiment.arms, units, units["exposures"] > 0)
    deciding = filter(None, [experiment.metric.partition(":")[2]])
    for shelf in dict.fromkeys([*deciding, *shelves["shelf"]]):
        samples[f"click_rate:{shelf}"] = _click_rates(
            experiment.arms, shelves, shelves["shelf"] == shelf
        )
    rows = [
        row | {"metric": metric, "split_p_value": split} | (_NO_VERDICT if broken else {})
        for metric in dict.fromkeys([experiment.metric, *samples])
        for row in _lifts(samples[metric], effect)
    ]
    record = {"fingerprint": activity.fingerprint, "notes": "\n".join(notes)}
    save_lifts(database, experiment.id, rows, **record)
    return notes


def _what_counted(unit: Unit, is_exposed: Booleans, activity: Activity) -> Iterator[str]:
    if exposed := int(is_exposed.sum()):
        yield (
            f"Of {counted(len(is_exposed), unit)} in the arms, only the {exposed:,} with a "
            "logged exposure count."
        )
    else:
        yield f"No exposure is logged, so every {unit} in an arm counts."
    if left_out := activity.events_left_out:
        yield f"Left out {counted(left_out, 'event')} from before the start or after the stop."
    for arm, model, began_at, ended_at in activity.interruptions:
        end = f"to {ended_at:%F %R} UTC" if ended_at else "UTC on"
        yield f"Arm {arm} did not get {model} from {began_at:%F %R} {end}."
    if left_out := activity.events_interrupted:
        yield f"Left out every arm's events of that time: {counted(left_out, 'event')} in all."


class Sample(NamedTuple):
    """One arm's value of a metric for each unit, and how many of its units did anything."""

    values: Floats
    active: int

    @classmethod
    def of_totals(cls, totals: Floats) -> Self:
        return cls(totals * 1.0, int(np.count_nonzero(totals)))

    @classmethod
    def of_rate(cls, clicks: Floats, exposures: Floats) -> Self:
        """Return values whose mean is Σ clicks / Σ exposures, with that ratio's standard error.

        This is the delta method. One unit's exposures are not independent, so it is units that
        count.
        """
        if not len(exposures):
            return cls.of_totals(clicks)
        rate = clicks.sum() / exposures.sum()
        return cls(
            rate + (clicks - rate * exposures) / exposures.mean(), int(np.count_nonzero(clicks))
        )


def _click_rates(
    arms: Sequence[Arm], rows: Mapping[str, Any], is_counted: Booleans
) -> dict[Arm, Sample]:
    members = {arm: is_counted & (rows["arm"] == arm.arm) for arm in arms}
    return {
        arm: Sample.of_rate(rows["clicks"][at], rows["exposures"][at])
        for arm, at in members.items()
    }


def _lifts(samples: Mapping[Arm, Sample], effect: float) -> Iterator[dict[str, Any]]:
    """Yield a row per arm for one metric, with p-values Holm-corrected across the arms."""
    from jobs.evaluation.comparison import ALPHA, holm
    from jobs.experiments.lift import units_needed

    control, *treated = values = {arm: sample.values for arm, sample in samples.items()}
    tests = {arm: _compare(samples[control], samples[arm]) for arm in treated}
    corrected = iter(holm([p_value for _, p_value in tests.values() if p_value is not None]))
    for arm, own in values.items():
        row: dict[str, Any] = dict.fromkeys(_COMPARED) | {"arm": arm.arm, "effect": effect}
        row |= {"n": len(own), "mean": float(own.mean()) if len(own) else None}
        if arm in tests:
            (value, low, high, _, reason), p_value = tests[arm]
            p_holm = None if p_value is None else next(corrected)
            verdict = "inconclusive"
            if p_holm is not None and p_holm < ALPHA:
                verdict = "better" if own.mean() > values[control].mean() else "worse"
            needed = units_needed(values[control], effect, (control.weight, arm.weight))
            found = value, low, high, p_value, p_holm, verdict, needed, reason
            row |= dict(zip(_COMPARED, found, strict=True))
        yield row


def _compare(control: Sample, treated: Sample) -> tuple[Estimate, float | None]:
    """Where too few units acted for a t-test, test how many did, if that agrees with the means."""
    from jobs.experiments.lift import exact_p_value, lift

    active = [control.active, treated.active]
    sizes = [len(control.values), len(treated.values)]
    estimate, p_value = lift(control.values, treated.values, sum(active))
    if p_value is None and all(sizes):
        more_active = active[1] / sizes[1] - active[0] / sizes[0]
        if more_active * (treated.values.mean() - control.values.mean()) > 0:
            reason = "few units acted, so the test is of how many did"
            return estimate._replace(reason=reason), exact_p_value(active, sizes)
    return estimate, p_value
