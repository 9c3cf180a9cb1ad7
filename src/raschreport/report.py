"""`RaschReport`, the front that calls the stages in order and remembers their results."""

import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import fields
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import pandas as pd

from raschreport import precompile, render, responses, sections
from raschreport.analysis import Analysis
from raschreport.battery import Battery, side_by_side, stacked
from raschreport.calibration import Calibration
from raschreport.document.blocks import (
    Block,
    Document,
    Figure,
    Section,
    Table,
    figures_in,
    reference_to,
    walk,
    with_text,
)
from raschreport.document.omission import printed, without
from raschreport.document.outline import Outline
from raschreport.errors import DataError
from raschreport.history import History
from raschreport.lazy import Lazy, Replaceable
from raschreport.models.fit import Fit
from raschreport.progress import Progress, brief_interrupt
from raschreport.render.notebook import Files, Manuscript, View, printable
from raschreport.render.project import read_template
from raschreport.responses.phrases import counted, listed
from raschreport.rounds import first_round, revised, shortened
from raschreport.sections import subscales as subscale_sections
from raschreport.settings import Settings
from raschreport.source import literal

if TYPE_CHECKING:
    import matplotlib.figure

    from raschreport.traits import PartialCredit

type Location = str | PathLike[str]
type Data = pd.DataFrame | Location
type Items = str | Sequence[Hashable]
type Theme = Mapping[str, Any] | None
type Keys = str | Sequence[str] | None

_CODING = (
    "items",
    "id",
    "groups",
    "missing",
    "lowest",
    "reverse",
    "categories",
    "labels",
    "sheet",
    "encoding",
    "covariates",
    "time",
    "occasions",
)
_MAIN_FIGURES = ("_targeting", "infit", "correlations", "change")


def _listed(keys: Keys) -> list[str]:
    return [] if keys is None else [keys] if isinstance(keys, str) else list(keys)


def _joinable(table: pd.DataFrame, ids: pd.Series | None) -> pd.DataFrame:
    """A table of persons with its index, and then the identifier, as the first columns."""
    flat = table.reset_index(allow_duplicates=True)
    if ids is not None and ids.name not in table.index.names:
        flat.insert(table.index.nlevels, ids.name, ids.array, allow_duplicates=True)
    return flat


class RaschReport:
    """A Bayesian Rasch analysis of questionnaire data, and the document that reports it.

    The input is read and checked at once. Fits and statistics run when first needed, once.

    Parameters
    ----------
    data
        A DataFrame or a file, with one row per person.
    items
        The item columns, or a pattern such as "q*"; or a mapping from each subscale's name to its items.
    id, groups
        The identifier column; the column or columns to test for differential item functioning.
    time, occasions
        With a row per person and occasion: the column of occasions; their order, if names do not give it.
    covariates
        Columns, numbers or factors, that the trait is regressed on.
    missing, lowest, reverse
        Codes that mean no answer; the scale's lowest code; items to reverse.
    categories, labels
        The response labels in order, with a list for several spellings of one; item name to wording.
    sheet, encoding
        A workbook's sheet, by name or by number from 1; a text file's encoding.
    title, authors, style, template
        The document's front matter, its style, and your own Quarto template.
    theme
        matplotlib rcParams, such as `sns.axes_style("whitegrid")`, laid over the figures' own.
    draws, chains, seed
        Draws per chain, the number of chains, and the seed of everything random.
    model
        The model to report. "pcm" does not fit the hurdle model.
    population
        The partial credit model's: "auto", "normal", "flexible", or a function that is called inside the
        PyMC model and returns the trait's distribution.
    priors
        Any of `threshold_sd` (3), `trait_sd` (3) and `lkj_eta` (2); `threshold` and `trait_sd` also as PyMC
        distributions.
    residuals
        "conditional" on the total score, or at drawn person locations ("theta").
    rating_scale
        Whether to add the rating scale model to the comparison.
    anchor
        A `Calibration`, its path, or a table of item, threshold, estimate and perhaps sd: the metric to use.
    cutoffs
        Sums of the questionnaire's own codes, each meaning "this or more"; with subscales, by subscale.
    progress
        Whether to show progress bars.
    """

    def __init__(
        self,
        data: Data,
        items: Items | Mapping[str, Items] | None = None,
        *,
        id: Hashable = None,
        groups: Hashable | Sequence[Hashable] = None,
        time: Hashable = None,
        occasions: Sequence[Hashable] | None = None,
        covariates: Hashable | Sequence[Hashable] = None,
        missing: Any = None,
        lowest: int | None = None,
        reverse: Hashable | Sequence[Hashable] = None,
        categories: Any = None,
        labels: Mapping[Any, str] | None = None,
        sheet: str | int | None = None,
        encoding: str | None = None,
        title: str | None = None,
        authors: str | Sequence[str] | None = None,
        style: Literal["journal", "apa"] = "journal",
        template: Location | None = None,
        theme: Theme = None,
        draws: int = Settings.draws,
        chains: int = Settings.chains,
        seed: int = Settings.seed,
        model: Literal["auto", "pcm", "hurdle"] = "auto",
        population: Literal["auto", "normal", "flexible"] | Callable[[], Any] = "auto",
        priors: Mapping[str, Any] | None = None,
        residuals: Literal["conditional", "theta"] = "conditional",
        rating_scale: bool = False,
        anchor: Calibration | Data | None = None,
        cutoffs: int | Sequence[int] | Mapping[str, Any] | None = None,
        progress: bool = True,
    ) -> None:
        given = locals()
        coding: dict[str, Any] = {name: given[name] for name in _CODING}
        settings = Settings.checked(**{setting.name: given[setting.name] for setting in fields(Settings)})
        study = responses.prepare_study(data, **coding)
        # The script that repeats the analysis names the items, and so needs the identifier only to pair rows.
        recorded = coding | ({"id": None} if time is None else {})
        if items is None and isinstance(study, responses.Responses):
            recorded["items"] = [item.column for item in study.items]
        self._begin(
            *first_round("RaschReport", recorded, study, settings, progress, anchor, cutoffs), template, theme
        )

    @classmethod
    def from_long(
        cls,
        data: Data,
        *,
        person: Hashable,
        item: Hashable,
        response: Hashable,
        template: Location | None = None,
        theme: Theme = None,
        progress: bool = True,
        **options: Any,
    ) -> Self:
        """From data with one row per response. The other arguments are the constructor's."""
        coding: dict[str, Any] = {"person": person, "item": item, "response": response}
        coding |= {name: options.pop(name) for name in _CODING if name in options}
        use = options.pop("anchor", None), options.pop("cutoffs", None)
        settings, study = Settings.checked(**options), responses.prepare_long(data, **coding)
        first = first_round("RaschReport.from_long", coding, study, settings, progress, *use)
        return cls.__new__(cls)._begin(*first, template, theme)

    @classmethod
    def from_wide(
        cls,
        data: Data,
        occasions: Mapping[Any, Items],
        *,
        template: Location | None = None,
        theme: Theme = None,
        progress: bool = True,
        **options: Any,
    ) -> Self:
        """From repeated measures with one row per person. The other arguments are the constructor's.

        `occasions` maps each occasion, earliest first, to its columns: `{"pre": "t1_*", "post": "t2_*"}`.
        """
        coding: dict[str, Any] = {"occasions": occasions}
        coding |= {name: options.pop(name) for name in _CODING if name in options}
        use = options.pop("anchor", None), options.pop("cutoffs", None)
        settings, study = Settings.checked(**options), responses.prepare_wide(data, **coding)
        first = first_round("RaschReport.from_wide", coding, study, settings, progress, *use)
        return cls.__new__(cls)._begin(*first, template, theme)

    @classmethod
    def load(
        cls,
        path: Location,
        *,
        template: Location | None = None,
        theme: Theme = None,
        progress: bool = True,
        population: Callable[[], Any] | None = None,
        priors: Mapping[str, Any] | None = None,
    ) -> Self:
        """Open a file written by `save`. Nothing is refitted.

        A file holds no code, so give your own `population` and `priors` again if you mean to fit anything.
        """
        from raschreport import saving

        analysis, history, texts = saving.load(
            Path(path).expanduser(), Progress(progress), population=population, priors=priors
        )
        return cls.__new__(cls)._begin(analysis, history, template, theme, texts)

    def _begin(
        self,
        analysis: Analysis | Battery,
        history: History,
        template: Location | None,
        theme: Theme,
        texts: Mapping[str, str] = {},
        warn: bool = True,
    ) -> Self:
        self._whole, self._history, self._texts = analysis, history, dict(texts)
        self._template = None if template is None else Path(template).expanduser().absolute()
        self._theme, self._images = theme, render.Images(theme)
        self._written: Document | None = None
        self._subscales = Lazy(filter(None, analysis.parts), self._subscale)
        for caution in analysis.cautions if warn else ():
            warnings.warn(caution, stacklevel=3)
        return self

    @property
    def _analysis(self) -> Analysis:
        """For what only one scale can do."""
        if isinstance(self._whole, Battery):
            first = literal(next(iter(self._whole.parts)))
            raise DataError(
                f"This is for one scale. Ask it of a subscale, such as report.subscales[{first}]."
            )
        return self._whole

    def _subscale(self, name: str) -> Self:
        begun = self._whole.parts[name], self._history.of_subscale(name), self._template, self._theme
        return self.__new__(type(self))._begin(*begun, warn=False)

    @property
    def subscales(self) -> Mapping[str, Self]:
        """Each subscale's own report, which shares its fits with this one. Empty for one scale."""
        return self._subscales

    @property
    def model(self) -> str:
        """The model that the report is about: "pcm" or "hurdle"."""
        return self._whole.reported

    @property
    @brief_interrupt()
    def next_step(self) -> dict[str, Any] | None:
        """The arguments of `revise` that answer the first diagnosis, or None if no revision would help."""
        return self._whole.next_step

    @property
    def fits(self) -> Mapping[str, Fit]:
        """The fitted models, each with `.model` (PyMC) and `.trace` (ArviZ)."""
        return self._whole.fits

    @property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        """Unrounded results by name. Each look-up gives a copy, so editing it changes nothing here."""
        analysis = self._whole

        def table(name: str) -> pd.DataFrame:
            return self._history.table(analysis) if name == "revisions" else analysis.tables[name].copy()

        return Lazy([*analysis.tables, "revisions"], table, keep=False)

    @property
    @brief_interrupt()
    def persons(self) -> pd.DataFrame:
        """Locations and person fit, one row per input row."""
        return side_by_side({name: part.persons() for name, part in self._whole.parts.items()})

    @property
    @brief_interrupt()
    def changes(self) -> pd.DataFrame:
        """Each person's change from the first occasion, with a row for each later one that they came to."""
        return stacked({name: part.changes() for name, part in self._whole.parts.items()})

    @property
    def figures(self) -> Replaceable["matplotlib.figure.Figure"]:
        """The figures by name. Each look-up draws a new one; assign one, and the document uses that."""
        figures = {figure.key: figure for figure in figures_in(self._blocks())}
        return Replaceable(figures, lambda key: self._images.draw(figures[key]), self._images.replace)

    @property
    def sections(self) -> Mapping[str, View]:
        """The document's sections by name, for display in a notebook."""

        def view(key: str) -> View:
            document = self._printed(self._document(), key)
            found = [b for b in walk(document.blocks) if isinstance(b, Section) and b.key == key]
            return View(document, found, images=self._images)

        return Lazy([b.key for b in walk(self._blocks()) if isinstance(b, Section)], view, keep=False)

    def show(self, key: str, *, caption: bool = True) -> View:
        """The table and the figure of this name, or what the document calls "Table 6" or "Figure S2"."""
        document = self._printed(self._document(), key)
        blocks, ref = list(walk(document.blocks)), Outline(document).labelled(key)
        floats = [block for block in blocks if isinstance(block, Table | Figure)]
        keys = dict.fromkeys(b.key for b in walk(self._blocks()) if isinstance(b, Table | Figure))
        named = Lazy(keys, lambda name: [b for b in floats if b.key == name])
        labelled = [b for b in blocks if isinstance(b, Table | Figure | Section) and reference_to(b) == ref]
        return View(document, labelled or named[key], images=self._images, captions=caption)

    @brief_interrupt()
    def manuscript(self) -> Manuscript:
        """What goes into the paper itself: its method, its results, one table and their references."""
        return Manuscript(self._writer.manuscript(self._whole, self._history), self._template)

    def add_text(self, section: str, markdown: str, *, replace: bool = False) -> None:
        """Add your own Markdown to the end of a section, unless it is there already.

        With `replace`, it takes the place of all that you added to that section.
        """
        with_text(self._document(), {section: markdown})  # refuses an unknown section
        earlier, new = "" if replace else self._texts.get(section, ""), markdown.strip()
        there = f"\n\n{new}\n\n" in f"\n\n{earlier}\n\n"
        texts = self._texts | {section: earlier if there else f"{earlier}\n\n{new}".strip()}
        self._texts = {key: text for key, text in texts.items() if text}

    def revise(
        self,
        *,
        drop: Any = None,
        reverse: Any = None,
        recode: Any = None,
        combine: Any = None,
        split: Any = None,
        subscales: Mapping[str, Items] | None = None,
        anchor: Calibration | Data | None = None,
    ) -> Self:
        """A new report with items dropped, reversed, summed or split by group, or with categories merged.

        For example `drop=["q3"]`, `recode={3: 2}`, `combine=[["q2", "q6"]]`, `split={"q4": "gender"}`.
        `subscales={"mood": "m*", "sleep": "s*"}` divides the items, after the other steps.
        `anchor` is for a calibration whose items were revised in the same way.
        """
        changes = {"drop": drop, "reverse": reverse, "recode": recode, "combine": combine, "split": split}
        analysis, history = revised(self._whole, self._history, changes, subscales, anchor)
        return self.__new__(type(self))._begin(analysis, history, self._template, self._theme)

    @brief_interrupt()
    def short_form(self, k: int | Items) -> Self:
        """A report of the best `k` items, or of the named ones, on this report's metric and draws."""
        analysis, history = shortened(self._analysis, self._history, k)
        return self.__new__(type(self))._begin(analysis, history, self._template, self._theme)

    @property
    @brief_interrupt()
    def calibration(self) -> Calibration:
        """The items, coding and estimates, to hand on. It holds no person's data."""
        instruments = {name: part.instrument for name, part in self._whole.parts.items()}
        return Calibration(self._whole.settings.title, instruments)

    def score(
        self, data: Data, *, id: Hashable = None, sheet: str | int | None = None, encoding: str | None = None
    ) -> pd.DataFrame:
        """The columns of `persons` for new people, coded and revised as the report's own data were."""
        return self.calibration.score(data, id=id, sheet=sheet, encoding=encoding)

    @brief_interrupt()
    def plausible_values(self, n: int = 5, scale: str = "pcm") -> pd.DataFrame:
        """`n` draws of each person's location, given their responses, groups and covariates."""
        if not isinstance(n, Integral) or n < 1:
            raise DataError(f"n= must be a whole number from 1 up, not {n!r}.")
        if scale not in self._analysis.scales:
            raise DataError(f"scale= must be one of {listed(self._analysis.scales)}, not {scale!r}.")
        return self._analysis.plausible_values(n, scale)

    def item_model(self, scale: str = "pcm") -> "PartialCredit":
        """A scale's items at their estimated thresholds, as a `traits` model on the report's scale.

        Its responses are scores: each item counts from 0 for its lowest used category.
        """
        return Calibration("", {"": self._analysis.instrument}).item_model(scale)

    @brief_interrupt()
    def render(self, *paths: Location, omit: Keys = None) -> list[Path]:
        """Write the document to each path, as .html, .pdf or .docx. Returns the paths.

        `omit` names sections to leave out, by their keys in `sections`.
        """
        checked = render.check_outputs(paths, template=self._template)
        document = self._printed(without(self._document(render.file_types(checked)), _listed(omit)))
        with self._whole.progress.stage("Drawing and typesetting"):
            return Files(render.render(document, checked, template=self._template, images=self._images))

    @brief_interrupt()
    def export(self, folder: Location, *, persons: bool = False, omit: Keys = None) -> Path:
        """Write an editable Quarto project with every figure and table.

        `persons` adds a table with a row per person and the column of `id`, and any `changes`. `omit` is as
        in `render`.
        """
        render.check_folder(folder, template=self._template)
        whole = without(self._document(render.EXPORT_FILE_TYPES), _listed(omit))
        tables = {name: table for name, table in self.tables.items() if len(table)}
        if persons:
            rows = next(iter(self._whole.parts.values())).responses
            tables["persons"] = _joinable(self.persons, rows.ids)
            tables |= {"changes": self.changes} if rows.occasions else {}
        script = self._history.script(self._whole.settings, self._texts, _listed(omit), self._theme)
        files = {"reproduce.py": script}
        files["calibration.json"] = self.calibration.to_json()
        files["scoring.html"] = printable(
            sections.scoring_page(self._whole.settings.title, self._whole.parts)
        )
        for part in self._whole.parts.values():
            files |= part.terms.anchor.stored if part.terms.anchor else {}
        with self._whole.progress.stage("Exporting"):
            return render.export(
                self._printed(whole),
                folder,
                tables=tables,
                files=files,
                figures=figures_in(whole.blocks),
                template=self._template,
                images=self._images,
            )

    @brief_interrupt()
    def save(self, path: Location) -> Path:
        """Write the responses, settings and draws to one netCDF file. It holds person-level data."""
        from raschreport import saving

        target = Path(path).expanduser()
        if target.suffix.lower() != ".nc":
            raise DataError(f"A saved report needs a file name that ends in .nc, not {target.name}.")
        render.check_writable_file(target)
        saving.save(target, self._whole, self._history, self._texts)
        return target

    @property
    def _writer(self) -> Any:
        return subscale_sections if isinstance(self._whole, Battery) else sections

    def _document(self, file_types: Sequence[str] = ()) -> Document:
        """With `file_types`, figures are drawn in the background as their sections are finished."""
        if self._written is None:
            analysis, history = self._whole, self._history
            if file_types:
                self._images.warm_up()
            precompile.start()

            def written(blocks: Sequence[Block]) -> None:
                if file_types:
                    self._images.submit([own for own in figures_in(blocks) if not own.spare], file_types)

            with analysis.progress.stage("Writing the report"):
                self._written = self._writer.write(analysis, history, written)
        return with_text(self._written, self._texts)

    def _printed(self, document: Document, *keys: str) -> Document:
        """Less its spare parts, bar these and those that the user has cited, added to or replaced."""
        frame = read_template(self._template)[1] if self._template else ""
        wanted = {*keys, *self._texts, *self._images.replaced}
        return printed(document, wanted, "\n".join([frame, *self._texts.values()]))

    def _blocks(self) -> list[Block]:
        return self._document().blocks

    def _overview(self) -> View:
        document = self._printed(self._document())
        figures = [figure for figure in figures_in(document.sections) if figure.key.endswith(_MAIN_FIGURES)]
        return View(document, [document.sections[0], *figures], images=self._images)

    def _repr_html_(self) -> str:
        return self._overview()._repr_html_()

    def _repr_markdown_(self) -> str:
        return self._overview()._repr_markdown_()

    def __repr__(self) -> str:
        parts = [part.responses for part in self._whole.parts.values()]
        sizes = [
            counted(self._whole.people, "person", "people"),
            counted(sum(len(p.items) for p in parts), "item"),
        ]
        more = ""
        if len(parts) > 1:
            sizes, more = [*sizes, counted(len(parts), "subscale")], ", .subscales"
        if occasions := parts[0].occasions:
            sizes, more = [*sizes, counted(len(occasions.labels), "occasion")], f"{more}, .changes"
        return (
            f"RaschReport({', '.join(sizes)})\n"
            f'Next: .render("report.html"), .tables, .figures, .persons{more}, .sections, .revise(...)'
        )
