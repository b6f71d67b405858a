"""Online kernel logistic regression, as in section 3.1 of Yan, Natsev and Campbell (2008).

The risk is sum(log(1 + exp(-y f(x)))) + penalty * |f|^2. Each new example adds one kernel to f,
and only the weight of that kernel is fitted.
"""

from dataclasses import dataclass

import numpy as np

from search_or_label.arrays import Bools, Floats, Ints

_MAX_STEPS = 30
_TOLERANCE = 1e-4


def sigmoid(logits: Floats) -> Floats:
    """Return the logistic function, in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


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


@dataclass(frozen=True)
class NewWeightRisk:
    """The risk as a function of the newest example's weight alone.

    The arrays have shape (examples,), with the newest last.

    Attributes:
        kernel: Each example's kernel value with the newest.
        logits: f at each example, before the newest kernel is added.
        present: The labels.
        penalty: Lambda.
    """

    kernel: Floats
    logits: Floats
    present: Bools
    penalty: float

    def derivatives(self, weight: float) -> tuple[float, float]:
        """Return the first and second derivative.

        The paper prints a gradient without the labels, and both without the penalty's factor 2.
        """
        logits = self.logits + weight * self.kernel
        p = sigmoid(logits)
        gradient = self.kernel @ (p - self.present) + 2 * self.penalty * logits[-1]
        hessian = np.square(self.kernel) @ (p * (1 - p)) + 2 * self.penalty * self.kernel[-1]
        return float(gradient), float(hessian)

    def minimiser(self) -> float:
        """Find the best weight by Newton's method, bisecting whenever a step leaves the bracket."""
        weight, low, high = 0.0, -np.inf, np.inf
        for _ in range(_MAX_STEPS):
            gradient, hessian = self.derivatives(weight)
            step = -gradient / hessian
            if abs(step) < _TOLERANCE:
                return weight + step
            low, high = (weight, high) if step > 0 else (low, weight)
            weight = weight + step if low < weight + step < high else (low + high) / 2
        return weight


class OnlineKernelLogistic:
    """One keyword's model. It keeps f at every image, in `logits`, in place of the weights."""

    def __init__(self, images: int, penalty: float) -> None:
        self.logits: Floats = np.zeros(images, dtype=np.float32)
        self.positives = self.negatives = 0
        self._penalty = penalty
        self._examples = np.empty(images, dtype=np.int32)
        self._present = np.empty(images, dtype=bool)
        self._seen = np.zeros(images, dtype=bool)

    def add(self, image: int, present: bool, kernel_row: Floats) -> None:
        """Learn from one image, given its (images,) kernel row. A repeat is ignored."""
        if self._seen[image]:
            return
        self._seen[image] = True
        self.positives += present
        self.negatives += not present
        count = self.positives + self.negatives
        self._examples[count - 1], self._present[count - 1] = image, present
        examples = self._examples[:count]
        risk = NewWeightRisk(
            kernel_row[examples], self.logits[examples], self._present[:count], self._penalty
        )
        self.logits += risk.minimiser() * kernel_row
