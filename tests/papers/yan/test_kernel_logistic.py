import numpy as np
import pytest
from scipy.optimize import minimize

from search_or_label.papers.yan.kernel_logistic import (
    OneWeightRisk,
    OnlineKernelLogistic,
    RbfKernel,
)

LINE = RbfKernel(np.array([[0.0], [1.0]]), rho=1)


def trained(kernel, labels, images, penalty=1, newton_steps=30):
    model = OnlineKernelLogistic(images, penalty, newton_steps)
    for image, row in enumerate(kernel.each_row(np.arange(len(labels)))):
        model.add(image, labels[image], row)
    return model


def risk(weights, gram, labels, penalty=1):
    """As the paper prints it."""
    signs = np.where(labels, 1, -1)
    return np.logaddexp(0, -signs * (gram @ weights)).sum() + penalty * weights @ gram @ weights


@pytest.mark.parametrize(
    ("penalty", "steps", "weight"), [(1, 1, 2 / 9), (1, 30, 0.222323), (0.1, 30, 1.177505)]
)
def test_the_weight_of_one_positive(penalty, steps, weight):
    assert trained(LINE, [True], 2, penalty, steps).logits[0] == pytest.approx(weight, abs=1e-6)


def test_a_negative_after_the_positive():
    gram, labels = LINE.rows(np.arange(2)), np.array([True, False])
    second = OneWeightRisk(1, gram[1], 0.222323 * gram[0], labels, penalty=1)
    assert second.derivatives(0) == pytest.approx((0.520436, 2.283002), abs=2e-6)
    below, at, above = (risk(np.array([0.222323, w]), gram, labels) for w in (-1e-4, 0, 1e-4))
    differences = (above - below) / 2e-4, (above - 2 * at + below) / 1e-8
    assert second.derivatives(0) == pytest.approx(differences, abs=1e-5)
    weights = np.linalg.solve(gram, trained(LINE, labels, 2).logits)
    assert weights == pytest.approx([0.222323, -0.227939], abs=2e-6)


def test_newton_converges_where_plain_steps_would_overshoot():
    labels = np.arange(40) % 2 == 0
    saturated = OneWeightRisk(0, np.ones(40), np.full(40, 8.0), labels, penalty=0.001)
    assert saturated.minimiser(30) == pytest.approx(-8, abs=1e-3)


def test_a_refit_reaches_the_optimum_that_online_updates_miss():
    rng = np.random.default_rng(0)
    kernel, labels = RbfKernel(rng.standard_normal((30, 4)), rho=1), rng.random(30) < 0.5
    gram = kernel.rows(np.arange(30))
    best = gram @ minimize(risk, np.zeros(30), (gram, labels)).x
    model = trained(kernel, labels, 30)
    assert np.abs(model.logits - best).max() > 0.01
    model.refit(kernel)
    assert model.logits == pytest.approx(best, abs=2e-3)
