"""What every item response model can do, given its category probabilities."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from raschreport.errors import DataError
from raschreport.kernels import Floats, Ints
from raschreport.traits import inputs, panels
from raschreport.traits.derivatives import derivative
from raschreport.traits.evidence import read_evidence, read_patterns
from raschreport.traits.mle import MaximumLikelihood
from raschreport.traits.posterior import Posterior
from raschreport.traits.prior import Prior

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Model(ABC):
    """Items that are independent given one trait. Responses count from 0 to each item's `max_scores`.

    `posterior`, `mle` and `log_likelihood` take either `responses` or `sum_score`:

    - one pattern or one score is one person;
    - a list, array, Series or DataFrame of them is many people, with a result for each;
    - a `set` or `range` of them is one person, known only to have one of its members.

    NaN or None is a missing response. If the model was given `items` names, the columns of a DataFrame
    are matched to them; otherwise they are taken in order.
    """

    def __init__(self, max_scores: Ints, items: Sequence[str] | None) -> None:
        self.max_scores = max_scores
        self.items = None if items is None else list(items)
        if self.items is not None and not len(self.items) == len(set(self.items)) == max_scores.size:
            raise DataError(f"`items` needs {max_scores.size} different names, one for each item.")
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)  # Results are computed lazily from the parameters.

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.max_scores.size} item(s), scores 0 to {self.max_scores.sum()}>"

    @abstractmethod
    def _log_probabilities(self, z: Floats) -> Floats:
        """Trait values x items x categories, for a flat array; minus infinity above an item's top."""

    def _at(self, z: ArrayLike, order: int = 0) -> Floats:
        """The log probabilities, or their first or second derivative, at trait values of any shape."""
        z = inputs.finite(z, "z")
        flat = z.ravel()
        table = derivative(self._log_probabilities, flat, order) if order else self._log_probabilities(flat)
        return table.reshape(z.shape + table.shape[1:])

    def probabilities(self, z: ArrayLike) -> Floats:
        """Trait values x items x categories. Categories that an item lacks have probability zero."""
        return np.exp(self._at(z))

    def information(self, z: ArrayLike) -> Floats:
        """Fisher information, trait values x items. The sum over items is the test information."""
        return np.nansum(self.probabilities(z) * self._at(z, 1) ** 2, axis=-1)

    def category_information(self, z: ArrayLike) -> Floats:
        """Each category's share of its item's information, -P (log P)''. A share can be negative."""
        return -self.probabilities(z) * np.nan_to_num(self._at(z, 2))

    def observed_information(self, z: ArrayLike, responses: Any) -> Floats:
        """-(log P)'' of the responses: (people x) trait values x items, and zero for a missing response."""
        codes = read_patterns(responses, self.max_scores, self.items)
        curvature = self._at(z, 2)
        shares = np.where(codes < 0, 0, -curvature[..., np.arange(self.max_scores.size), codes])
        return np.moveaxis(shares, -2, 0) if codes.ndim == 2 else shares

    def log_likelihood(self, z: ArrayLike, responses: Any = None, *, sum_score: Any = None) -> Any:
        """The log probability of the responses or the sum score: (people x) trait values."""
        evidence, people = read_evidence(self, responses, sum_score)
        return evidence.at(inputs.finite(z, "z"), people.cases)[()]

    def posterior(self, responses: Any = None, *, sum_score: Any = None, prior: Any = None) -> Posterior:
        """The distribution of the trait given responses or a sum score.

        `prior` is a continuous scipy distribution, or a function from an array of trait values to their
        log density (`lambda z: 0` is flat). The default is the standard normal.
        """
        return Posterior(*read_evidence(self, responses, sum_score), Prior(prior), self._survey[0])

    def mle(self, responses: Any = None, *, sum_score: Any = None, level: float = 0.95) -> MaximumLikelihood:
        """The maximum likelihood estimate of the trait, with its profile interval."""
        edges, reach = self._survey
        evidence, people = read_evidence(self, responses, sum_score)
        return MaximumLikelihood(evidence, people, edges[np.abs(edges) <= reach], level)

    def plot_information(self, z: ArrayLike | None = None, *, test: bool = True) -> "Figure":
        """Item information curves over the trait values `z`, beside the test's unless `test` is false."""
        from raschreport.traits import plots

        z = self._informative_range() if z is None else inputs.vector(z, "z")
        names = self.items or [f"Item {i + 1}" for i in range(self.max_scores.size)]
        return plots.information(z, self.information(z), names, test)

    def _informative_range(self) -> Floats:
        """Trait values that span all but the last 2% at each end of the change in the probabilities."""
        z = panels.nodes_of(self._survey[0]).ravel()
        change = np.abs(np.diff(self.probabilities(z), axis=0)).sum(axis=(1, 2)).cumsum()
        low, high = np.interp([0.02 * change[-1], 0.98 * change[-1]], change, z[1:])
        return np.linspace(low, high, 301)

    @cached_property
    def _survey(self) -> tuple[Floats, float]:
        """A grid on which no item steps between two nodes, and how far out the last item has settled.

        Without it, a narrow bump of likelihood between two steep items could pass unseen.
        """
        edges = panels.LADDER
        while True:
            nodes = panels.nodes_of(edges)
            change = np.abs(np.diff(self.probabilities(nodes), axis=1)).max(axis=(1, 2, 3))
            steep = (change > 0.1) & panels.divisible(edges, 1e-4)
            if not steep.any():
                furthest = np.abs(nodes[change > 1e-14]).max(initial=1)
                return edges, 2 * 2 ** np.ceil(np.log2(furthest))
            edges = np.union1d(edges, panels.halve(edges, steep))
