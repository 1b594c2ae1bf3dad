"""The settings in a study file, with their defaults."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from jobs.evaluation.paper.choice_sets import Foils
from jobs.evaluation.paper.selection import THRESHOLD, THRESHOLDS
from jobs.settings.base import ModelName, ModelNames
from jobs.studies.bonus import Bonus
from jobs.validation import Section

Task = Literal["completion", "rating"]
Line = Annotated[str, StringConstraints(min_length=1, max_length=1000, pattern=r"^[^\x00]*$")]
Prose = Annotated[str, StringConstraints(max_length=50_000, pattern=r"^[^\x00]*$")]
Address = Annotated[str, StringConstraints(max_length=2000, pattern=r"^(https?://\S+)?$")]
Share = Annotated[float, Field(ge=0, le=1)]

MAX_CUES = 10
_PAPERS_MODELS = ["bayes", "prototype", "item_knn", "nmf"]
_BY_TASK: dict[str, dict[str, Any]] = {
    "completion": {
        "models": [*_PAPERS_MODELS, "noisy_bayes", "popularity"],
        "trials": 10,
        "cues": [1, 2, 3, 4, 5],
        "instructions": (
            "These songs are from one playlist. Tick every song below that you think is in the "
            "same playlist."
        ),
    },
    "rating": {
        "models": _PAPERS_MODELS,
        "trials": 6,
        "cues": [2, 4, 6],
        "instructions": (
            "These songs are from one playlist. How likely is each song below to be in the same "
            "playlist?"
        ),
    },
}


class Question(Section):
    """A multiple-choice question with one right answer."""

    text: Line
    options: list[Line] = Field(min_length=2, max_length=20)
    answer: Line

    @model_validator(mode="after")
    def _can_be_answered(self) -> Self:
        if self.options.count(self.answer) != 1:
            raise ValueError("the answer must be one of the options, once")
        return self


class PretestQuestion(Question):
    genre: Line


class SurveyQuestion(Section):
    key: Line
    text: Line
    options: list[Line] = Field(default=[], max_length=50)  # Empty means a free-text answer.
    required: bool = False
    when: Literal["before", "after"] = "after"


class Pool(Section):
    genres: list[Line] = Field(
        default=[], max_length=20, description="Empty for the five with most playlists"
    )
    playlists_per_genre: int = Field(default=10, ge=1, le=200)
    foils: Foils = Field(default="uniform", description="Or matched: on popularity")


class Pretest(Section):
    per_genre: int = Field(
        default=5, ge=0, le=30, description="Questions made for each genre; 0 for no pretest"
    )
    pass_mark: Share = Field(default=0.8, description="Share of a genre's answers to get right")
    wording: Line = "Who recorded “{title}”?"
    questions: list[PretestQuestion] = Field(
        default=[],
        max_length=600,
        description="Each has genre, text, options and answer. Without any, Segue makes them",
    )


class Rating(Section):
    top: int = Field(default=10, ge=1, le=30, description="Songs from each model")
    points: int = Field(default=7, ge=2, le=11, description="The scale runs from 1 to this")
    low_label: Line = "Very unlikely"
    high_label: Line = "Very likely"
    pairing: Literal["same_genre", "any"] = Field(
        default="same_genre", description="Which two playlists make a hybrid. Or any"
    )
    cue_rule: Literal["shared_genre", "half", "random", "one_playlist"] = Field(
        default="shared_genre", description="Or half, random or one_playlist"
    )


class Variant(Section):
    """One way of making and presenting a model's list."""

    name: Annotated[str, StringConstraints(pattern=r"^\w[\w.-]{0,49}$")]
    model: ModelName
    parameters: dict[str, Any] = Field(default={})
    explanations: bool = False
    diversity: Share = 0
    per_artist: int = Field(default=0, ge=0, le=30)


class Explanations(Section):
    """The wording of explanations, for each kind of thing that can contribute to a score."""

    cue: Line = "Because it goes with “{name}”"
    genre: Line = "Because it is also {name}"
    playlist: Line = "Because it is in playlists that have these songs"
    popularity: Line = "Because it is popular"


class SideBySide(Section):
    trials: int = Field(
        default=0, ge=0, le=200, description="How many side-by-side questions each participant gets"
    )
    instructions: Line = "Each of these lists suggests songs to add to that playlist."
    question: Line = "Which list do you prefer?"
    left: Line = "List A"
    right: Line = "List B"
    neither: Line = "No preference"

    @model_validator(mode="after")
    def _has_distinct_options(self) -> Self:
        if len({self.left, self.right, self.neither}) < 3:
            raise ValueError("left, right and neither must differ")
        return self


class Exclusion(Section):
    max_failed_checks: int = Field(default=0, ge=0)
    min_seconds: float = Field(default=3, ge=0, description="For a participant's median trial")
    unfinished: bool = Field(default=True, description="Whether those who stop are left out")


class Analysis(Section):
    threshold: Share = Field(default=THRESHOLD, description="From which a model chooses a song")
    thresholds: list[Share] = Field(
        default=list(THRESHOLDS), max_length=100, description="What fitting tries"
    )
    folds: int = Field(default=5, ge=2, le=100, description="Of playlists, to cross-validate")
    grid: dict[ModelName, dict[str, list[Any]]] = Field(
        default={
            "bayes": {
                "epsilon": [1e-6, 1e-4, 1e-2, 0.5],
                "sigma": [15, 150, 1500],
                "genre_weight": [0.01, 0.1, 0.5],
            },
            "prototype": {"decay": [1, 5, 10, 25]},
            "item_knn": {"neighbours": [0, 1, 2, 3]},
            "nmf": {"factors": [50, 100]},
            "noisy_bayes": {"sharpness": [0.4, 0.8, 1.6]},
        },
        description="The parameters that fitting tries",
    )


class Texts(Section):
    title: Line = "Which songs go together?"
    consent: Prose = Field(
        default=(
            "This study asks which songs you would expect in a playlist. It begins with a short "
            "music quiz, and takes about ten minutes.\n\n"
            "We record your answers, the time and clicks they take, and the ID in your link, which "
            "is used to pay you. Answers are shared only under a pseudonym. A cookie lets you go "
            "on where you left off.\n\n"
            "Taking part is voluntary. You may stop at any time, and ask the researcher who "
            "invited you to delete your data."
        ),
        description="Put your ethics approval and contact details here",
    )
    contact: Prose = Field(
        default="", description="How to reach you. It is shown to anyone who cannot go on"
    )
    agree: Line = "I am 18 or older, and I agree to take part"
    pretest: Line = "How well do you know this music? Please don't look anything up."
    dont_know: Line = "I don't know"
    cues: Line = "Songs from the playlist"
    survey: Line = "A few questions about you"
    debrief: Prose = (
        "Thank you. We compare people's judgements with those of programs that recommend music, "
        "to learn which of them thinks most like a listener."
    )
    screened_out: Prose = (
        "Thank you for your time. This study needs people who know particular kinds of music, so "
        "it ends here."
    )


class Finish(Section):
    code: Annotated[str, StringConstraints(pattern=r"^[\w-]{0,100}$")] = Field(
        default="", description="Empty to give each participant a code of their own"
    )
    redirect: Address = Field(default="", description="Where they go next. {code} is filled in")


def _distinct(numbers: list[int]) -> list[int]:
    return sorted(set(numbers))


class Design(Section):
    task: Task
    seed: int = Field(default=0, ge=0, lt=2**63, description="Decides every draw")
    subjects: Literal["within", "between"] = Field(
        default="within", description="Or between: one cue count, or one model, per participant"
    )
    models: ModelNames
    trials: int = Field(ge=0, le=200, description="How many trials each participant gets")
    cues: Annotated[list[Annotated[int, Field(ge=1, le=MAX_CUES)]], AfterValidator(_distinct)] = (
        Field(min_length=1)
    )
    instructions: Line
    max_participants: int = Field(
        default=1000,
        ge=1,
        le=100_000,
        description="The study closes while this many have finished or are at work",
    )
    idle_minutes: float = Field(
        default=60,
        gt=0,
        le=525_600,
        description="After this long without an answer, a participant's place is given to another",
    )
    require_id: bool = Field(
        default=False, description="Enrol nobody whose link has no participant id"
    )
    parameters: dict[ModelName, dict[str, Any]] = Field(
        default={}, description="Of the models, as in [parameters.bayes]"
    )
    pool: Pool = Pool()
    pretest: Pretest = Pretest()
    rating: Rating = Field(default=Rating(), json_schema_extra={"task": "rating"})
    variants: list[Variant] = Field(
        default=[],
        max_length=20,
        description="Compare these in place of `models`. Each has a name and a model and, if you "
        "like, parameters, explanations = true, diversity from 0 to 1, and per_artist",
        json_schema_extra={"task": "rating"},
    )
    explanations: Explanations = Field(default=Explanations(), json_schema_extra={"task": "rating"})
    comparison: SideBySide = Field(default=SideBySide(), json_schema_extra={"task": "rating"})
    bonus: Bonus = Field(default=Bonus(), json_schema_extra={"task": "completion"})
    analysis: Analysis = Field(default=Analysis(), json_schema_extra={"task": "completion"})
    attention_checks: list[Question] = Field(
        default=[
            Question(
                text="To show that you are reading, please choose the trumpet.",
                options=["Guitar", "Piano", "Trumpet", "Violin", "Drums"],
                answer="Trumpet",
            )
        ],
        max_length=20,
        description="Spread evenly among the trials",
    )
    survey: list[SurveyQuestion] = Field(
        default=[],
        max_length=50,
        description='Each has key and text, and may have options, required and when = "before"',
    )
    exclusion: Exclusion = Exclusion()
    texts: Texts = Texts()
    finished: Finish = Field(default=Finish(), description="For those who reach the end")
    screened_out: Finish = Field(default=Finish(), description="For those who fail the pretest")

    @property
    def compared(self) -> list[str]:
        """The names of the variants or, if there are none, of the models."""
        return [variant.name for variant in self.variants] or self.models

    def dead_end(self) -> str | None:
        """Return a warning if people who fail the pretest get no code their platform accepts."""
        has_pretest = self.pretest.per_genre or self.pretest.questions
        if has_pretest and self.finished != Finish() and self.screened_out == Finish():
            return (
                "The study has [finished] but no [screened_out]. Whoever fails the pretest gets a "
                "code that your platform does not know, and no link back to it. Give "
                "[screened_out] a code and a redirect of its own."
            )
        return None

    @model_validator(mode="before")
    @classmethod
    def _with_the_tasks_defaults(cls, values: dict[str, Any]) -> dict[str, Any]:
        return _BY_TASK.get(str(values.get("task")), _BY_TASK["completion"]) | values

    @model_validator(mode="after")
    def _has_distinct_questions(self) -> Self:
        if len({question.key for question in self.survey}) < len(self.survey):
            raise ValueError("survey: two questions have one key")
        if len({(q.genre, q.text) for q in self.pretest.questions}) < len(self.pretest.questions):
            raise ValueError("pretest: a question is asked twice")
        return self

    @model_validator(mode="after")
    def _can_be_compared(self) -> Self:
        is_within, questions = self.subjects == "within", self.comparison.trials
        if self.task == "completion" and (self.variants or questions):
            raise ValueError("variants and comparisons need the task rating, which shows lists")
        if len(set(self.compared)) < len(self.compared):
            raise ValueError("variants: two have one name")
        if not (self.trials or questions):
            raise ValueError("trials: give each participant at least one")
        if questions and not (is_within and len(self.compared) > 1):
            raise ValueError('comparison: it needs two models or variants, and subjects = "within"')
        if is_within and 0 < self.trials < len(self.variants):
            raise ValueError("trials: each shows one variant, so there must be one for each")
        return self
