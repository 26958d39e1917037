"""Noise laws: SciPy's distributions, with what samplers and quadrature need of them."""

import warnings
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import ndtr
from scipy.stats.sampling import NumericalInverseHermite, NumericalInversePolynomial, UNURANError

from rootn.arguments import Array, shown
from rootn.designs.distributions import classic
from rootn.designs.mixtures import NormalMixture
from rootn.errors import InvalidArgument

MAX_ATOMS = 4096
_CHUNK = 1 << 18
_NORMALS = np.linspace(-6, 6, 6001)
_TAILS = np.geomspace(1e-15, 0.03, 28)

# The sum of n standardised draws, for the families that are closed under addition.
_SUMS: dict[str, Callable[..., Array]] = {
    "norm": lambda rng, n: np.sqrt(n) * rng.standard_normal(n.shape),
    "expon": lambda rng, n: rng.gamma(n),
    "gamma": lambda rng, n, a: rng.gamma(n * a),
    "chi2": lambda rng, n, df: 2 * rng.gamma(n * df / 2),
    "laplace": lambda rng, n: rng.gamma(n) - rng.gamma(n),
}


class Noise:
    """One real distribution. `recipe` rebuilds it, unless it is of the user's own making."""

    def __init__(self, law: Any) -> None:
        self.recipe: dict[str, Any]
        if isinstance(law, dict):
            law = _from_recipe(law)
        self.law = law = classic(law)
        if np.ndim(law.ppf(0.5)) or not np.isfinite(law.ppf(0.5)):
            raise InvalidArgument(
                "noise", f"has median {shown(law.ppf(0.5))}", "Give it valid, scalar parameters"
            )
        family = getattr(law, "dist", None)
        self.discrete = hasattr(law, "pmf")
        name = getattr(family, "name", "")
        named = type(getattr(stats, name, None)) is type(family) and family is not None
        if named and not any(map(np.ndim, [*law.args, *law.kwds.values()])):
            shapes = (law.dist.shapes or "").replace(",", " ").split()
            given = dict(zip([*shapes, "loc", "scale"], law.args, strict=False)) | law.kwds
            self.recipe = {"name": name} | {key: float(given[key]) for key in sorted(given)}
        elif self.discrete:
            self.recipe = {"values": self.atoms[0].tolist(), "shares": self.atoms[1].tolist()}
        else:
            self.recipe = {"custom": self._edges.tolist()}

    def __str__(self) -> str:
        if "name" in self.recipe:
            given = ", ".join(f"{k}={v:.3g}" for k, v in self.recipe.items() if k != "name")
            return f"{self.recipe['name']}({given})"
        return f"on {len(self.atoms[0])} values" if self.discrete else "of a custom law"

    @cached_property
    def moments(self) -> tuple[float, float]:
        """The mean and the variance, which may be infinite or NaN."""
        return float(self.law.mean()), float(self.law.var())

    @cached_property
    def atoms(self) -> tuple[Array, Array]:
        """A discrete law's values and their shares, to 1e-15 in each tail."""
        if hasattr(getattr(self.law, "dist", None), "xk"):
            shift = self.law.support()[0] - self.law.dist.xk[0]
            return self.law.dist.xk + float(shift), self.law.dist.pk / self.law.dist.pk.sum()
        values = self.law.ppf(0.5) + np.arange(-MAX_ATOMS // 2, MAX_ATOMS // 2)
        shares = self.law.pmf(values)
        if self.median % 1:  # Rounding moves some values off a lattice that has been shifted.
            shares = np.where(
                shares > 0, shares, self.law.cdf(values + 0.5) - self.law.cdf(values - 0.5)
            )
        if shares.sum() < 1 - 1e-12:
            remedy = "Use a continuous law, or a discrete one with fewer values"
            raise InvalidArgument("noise", f"takes more than {MAX_ATOMS} values", remedy)
        kept = shares > 1e-15
        return values[kept], shares[kept] / shares[kept].sum()

    @property
    def constant(self) -> bool:
        """Whether it has one value, as for a plain table."""
        return self.discrete and len(self.atoms[0]) == 1

    def draw(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        if self.constant:
            return np.full(shape, self.atoms[0][0], np.float64)
        if self.discrete:
            return rng.choice(self.atoms[0], size=shape, p=self.atoms[1])
        if self._inverse is not None:
            return self.quantiles(rng.random(shape))
        return np.asarray(self.law.rvs(size=shape, random_state=rng), dtype=np.float64)

    def quantiles(self, levels: Array) -> Array:
        return np.asarray((self._inverse or self.law).ppf(levels), dtype=np.float64)

    def from_normals(self, normals: Array) -> Array:
        """The values at the same quantiles. SciPy's are slow, so most come from a table."""
        if self.recipe.get("name") == "norm":
            return np.asarray(self.median + np.sqrt(self.moments[1]) * normals)
        place = np.clip((normals - _NORMALS[0]) / (_NORMALS[1] - _NORMALS[0]), 0, len(_NORMALS) - 2)
        cell, (starts, rises) = place.astype(np.intp), self._table
        values: Array = starts[cell] + rises[cell] * (place - cell)
        if (bent := np.isnan(values)).any():
            values[bent] = self.quantiles(np.clip(ndtr(normals[bent]), 1e-16, 1 - 1e-16))
        return values

    @cached_property
    def _table(self) -> tuple[Array, Array]:
        """Each cell's first quantile, and its rise: NaN where a line would be off by 1e-6."""
        values = self.quantiles(ndtr(_NORMALS))
        sizes = np.abs(values - self.median) + self.spread
        bent = np.r_[True, np.abs(np.diff(values, 2)) > 8e-6 * sizes[1:-1], True]
        return values, np.where(bent[:-1] | bent[1:], np.nan, np.diff(values))

    @property
    def has_quantiles(self) -> bool:
        """Whether the law is continuous, and SciPy need not solve for its quantiles one by one."""
        return not (self.discrete or self._inherits("_ppf"))

    def _inherits(self, name: str) -> bool:
        family = getattr(self.law, "dist", None)
        return getattr(type(family), name, None) is getattr(stats.rv_continuous, name)

    @cached_property
    def _inverse(self) -> Any:
        """Quantiles to 1e-10, for a law that SciPy would invert one draw at a time."""
        if not (self._inherits("_ppf") and self._inherits("_rvs")):
            return None
        centre = self._edges[np.argmax(np.nan_to_num(self.law.pdf(self._edges), posinf=0))]
        from_density = partial(NumericalInversePolynomial, center=centre)
        method: Any = from_density if self._inherits("_cdf") else NumericalInverseHermite
        try:
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                inverse = method(self.law, u_resolution=1e-10)
        except UNURANError:
            return None
        # A density's inverse stops at a gap in the support, and loses the modes beyond it.
        # SciPy's own integral of a density with a corner is too rough for a closer comparison.
        levels = np.linspace(0.001, 0.999, 101)
        return inverse if np.allclose(self.law.cdf(inverse.ppf(levels)), levels, 0, 1e-4) else None

    @cached_property
    def median(self) -> float:
        return float(self.law.ppf(0.5))

    @cached_property
    def spread(self) -> float:
        """A standard deviation that survives heavy tails."""
        return float(np.diff(self.law.ppf([0.16, 0.84]))[0] / 2)

    @cached_property
    def _mixture(self) -> NormalMixture | None:
        return NormalMixture.of(self.recipe)

    @property
    def has_sums(self) -> bool:
        """Whether `sums` has a closed form, which costs the same at any count."""
        return self.discrete or self.recipe.get("name") in _SUMS

    def sums(self, counts: Array, rng: np.random.Generator) -> Array:
        """Sums of `counts` independent draws."""
        if self.discrete:
            return rng.multinomial(counts.astype(np.int64), self.atoms[1]) @ self.atoms[0]
        if self.has_sums:
            shapes = dict(self.recipe)
            name, loc, scale = shapes.pop("name"), shapes.pop("loc", 0), shapes.pop("scale", 1)
            total: Array = loc * counts + scale * _SUMS[name](rng, counts, **shapes)
            return total
        if self._mixture:
            return self._mixture.sums(counts, rng)
        ends = np.cumsum(counts, dtype=np.int64)
        running, before = np.zeros(counts.size + 1), 0.0
        for start, chunk in self._stream(int(ends[-1]), rng):
            first, last = np.searchsorted(ends, [start, start + len(chunk)], side="right")
            partial = np.cumsum(chunk)
            running[first + 1 : last + 1] = before + partial[ends[first:last] - start - 1]
            before += partial[-1]
        return np.diff(running).reshape(counts.shape)

    @property
    def has_squares(self) -> bool:
        """The same for `sums_and_squares`."""
        return self.discrete or self.recipe.get("name") == "norm"

    def sums_and_squares(self, n: int, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Σε and Σε² of `size` samples of n draws."""
        if self.discrete:
            values, shares = self.atoms
            counts = rng.multinomial(n, shares, size)
            return counts @ values, counts @ values**2
        if self._mixture:
            return self._mixture.sums_and_squares(n, size, rng)
        totals = np.array(
            [
                np.sum([(chunk.sum(), chunk @ chunk) for _, chunk in self._stream(n, rng)], axis=0)
                for _ in range(size)
            ]
        )
        return totals[:, 0], totals[:, 1]

    def _stream(self, total: int, rng: np.random.Generator) -> Iterator[tuple[int, Array]]:
        for start in range(0, total, _CHUNK):
            yield start, self.draw((min(_CHUNK, total - start),), rng)

    @cached_property
    def _edges(self) -> Array:
        middle = np.linspace(0, 1, 17)[1:-1]
        edges = np.r_[self.law.ppf(_TAILS), self.law.ppf(middle), self.law.isf(_TAILS)]
        return np.unique(edges[np.isfinite(edges)])

    def rule(self, breaks: Array, order: int) -> tuple[Array, Array]:
        """Nodes and weights for expectations, one rule for each row of `breaks`.

        Panels end at quantiles and at the breaks, where an integrand need not be smooth.
        """
        if self.discrete:
            values, shares = self.atoms
            return np.tile(values, (len(breaks), 1)), np.tile(shares, (len(breaks), 1))
        inside = np.clip(breaks, self._edges[0], self._edges[-1])
        edges = np.sort(np.c_[np.tile(self._edges, (len(breaks), 1)), inside])
        unit_nodes, unit_weights = np.polynomial.legendre.leggauss(order)
        nodes = edges[:, :-1, None] + np.diff(edges)[..., None] * (unit_nodes + 1) / 2
        with np.errstate(divide="ignore"):
            weights = unit_weights * np.nan_to_num(self.law.pdf(nodes), posinf=1.0)
        # Each panel gets its exact mass, so that a rough density costs little.
        distinct, back = np.unique(edges, return_inverse=True)
        below, above = self.law.cdf(distinct)[back], self.law.sf(distinct)[back]
        mass = np.where(edges[:, 1:] <= self.median, np.diff(below), -np.diff(above))
        weights *= (mass / np.maximum(weights.sum(axis=2), 1e-300))[..., None]
        return nodes.reshape(len(breaks), -1), weights.reshape(len(breaks), -1)

    def tail_share(self, integrand: Callable[[Array], Array]) -> float:
        """What `rule` misses of a non-negative integrand's mean: infinite if the mean is."""
        if self.discrete:
            return 0.0
        # An integrand that overflows far out is judged on the deepest levels where it does not.
        for deepest in 1e-13, 1e-9, 1e-6, 1e-3:
            levels = np.array([deepest ** (9 / 13), deepest])
            with np.errstate(over="ignore"):
                tails = integrand(self.law.ppf(levels)) + integrand(self.law.isf(levels))
            if np.isfinite(tails).all():
                break
        near, far = levels * tails
        if far == 0:
            return 0.0
        decay = np.log(near / far) / np.log(levels[0] / levels[1]) if near > 0 else 1.0
        return float(far * 0.01**decay / decay) if decay > 1e-3 else np.inf


def _from_recipe(recipe: dict[str, Any]) -> Any:
    if "values" in recipe:
        return stats.rv_discrete(values=(recipe["values"], recipe["shares"]))
    parameters = dict(recipe)
    family = getattr(stats, str(parameters.pop("name", "")), None)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        raise InvalidArgument(
            "noise", f"is {shown(recipe)}", "Only SciPy's own distributions can be rebuilt"
        )
    return family(**parameters)
