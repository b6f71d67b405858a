"""Online kernel logistic regression, as in section 3.1 of Yan, Natsev and Campbell (2008).

The risk is sum(log(1 + exp(-y f(x)))) + penalty * |f|^2. Each new example adds one kernel to f,
and only the weight of that kernel is fitted.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from search_or_label.arrays import Bools, Floats, Ints
from search_or_label.models.linear import sigmoid

ROWS_AT_ONCE = 64
_MAX_PASSES = 20
_TOLERANCE = 1e-4


class RbfKernel:
    """Rows of the kernel matrix, computed on demand so that the whole is never held."""

    def __init__(self, features: Floats, rho: float) -> None:
        self._features = features * rho**0.5
        self._lengths = np.square(self._features).sum(axis=1)

    def rows(self, images: Ints) -> Floats:
        """Return (len(images), all images) values of exp(-rho * squared distance)."""
        exponent = (2 * self._features[images]) @ self._features.T
        exponent -= self._lengths
        exponent -= self._lengths[images, None]
        return np.exp(exponent, out=exponent)

    def each_row(self, images: Ints) -> Iterator[Floats]:
        """Yield the same rows one by one, and hold only a few at a time."""
        for start in range(0, len(images), ROWS_AT_ONCE):
            yield from self.rows(images[start : start + ROWS_AT_ONCE])


@dataclass(frozen=True)
class OneWeightRisk:
    """The risk as a function of a change to one example's weight. Arrays have shape (examples,).

    Attributes:
        example: Which example's weight changes.
        kernel: Each example's kernel value with that one.
        logits: f at each example, before the change.
        present: The labels.
        penalty: Lambda.
    """

    example: int
    kernel: Floats
    logits: Floats
    present: Bools
    penalty: float

    def derivatives(self, change: float) -> tuple[float, float]:
        """Return the first and second derivative.

        The paper prints a gradient without the labels, and both without the penalty's factor 2.
        """
        logits = self.logits + change * self.kernel
        p, pull = sigmoid(logits), 2 * self.penalty
        gradient = self.kernel @ (p - self.present) + pull * logits[self.example]
        hessian = np.square(self.kernel) @ (p * (1 - p)) + pull * self.kernel[self.example]
        return float(gradient), float(hessian)

    def minimiser(self, steps: int) -> float:
        """Find the best change by Newton's method, bisecting whenever a step leaves the bracket."""
        change, low, high = 0.0, -np.inf, np.inf
        for _ in range(steps):
            gradient, hessian = self.derivatives(change)
            step = -gradient / hessian
            if abs(step) < _TOLERANCE:
                return change + step
            low, high = (change, high) if step > 0 else (low, change)
            change = change + step if low < change + step < high else (low + high) / 2
        return change


class OnlineKernelLogistic:
    """One keyword's model. It keeps f at every image, in `logits`, in place of the weights."""

    def __init__(self, images: int, penalty: float, newton_steps: int) -> None:
        self.logits: Floats = np.zeros(images, dtype=np.float32)
        self.positives = self.negatives = 0
        self._penalty, self._newton_steps = penalty, newton_steps
        self._examples = np.empty(images, dtype=np.int32)
        self._present = np.empty(images, dtype=bool)
        self._seen = np.zeros(images, dtype=bool)

    def __len__(self) -> int:
        return self.positives + self.negatives

    def add(self, image: int, present: bool, kernel_row: Floats) -> None:
        """Learn from one image, given its (images,) kernel row. A repeat is ignored."""
        if self._seen[image]:
            return
        newest = len(self)
        self._seen[image], self._examples[newest], self._present[newest] = True, image, present
        self.positives += present
        self.negatives += not present
        self._fit_weight(newest, kernel_row)

    def refit(self, kernel: RbfKernel) -> None:
        """Approach the optimum of all the weights together, by fitting each in turn."""
        examples = self._examples[: len(self)]
        for _ in range(_MAX_PASSES):
            changes = [self._fit_weight(*pair) for pair in enumerate(kernel.each_row(examples))]
            if np.abs(changes).max(initial=0) < _TOLERANCE:
                return

    def _fit_weight(self, example: int, kernel_row: Floats) -> float:
        examples, present = self._examples[: len(self)], self._present[: len(self)]
        risk = OneWeightRisk(
            example, kernel_row[examples], self.logits[examples], present, self._penalty
        )
        change = risk.minimiser(self._newton_steps)
        self.logits += change * kernel_row
        return change
