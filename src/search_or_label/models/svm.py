"""The RBF support vector machine of Kennedy et al."""

import numpy as np
from sklearn.svm import SVC

from search_or_label.arrays import Floats
from search_or_label.models.kernel import KernelMachine, Standardiser, rbf_kernel


def fit_svm(positives: Floats, negatives: Floats) -> KernelMachine:
    """Fit to two sets of examples, (n, d) and (m, d), with LIBSVM's defaults: C 1, gamma 1/d."""
    examples = np.concatenate([positives, negatives])
    present = np.arange(len(examples)) < len(positives)
    standardise = Standardiser.fit(examples)
    gamma = 1 / examples.shape[1]
    standardised = standardise(examples)
    # One matrix product is several times faster than LIBSVM's kernel, which goes pair by pair.
    kernel = rbf_kernel(standardised, standardised, gamma)
    svm = SVC(C=1, kernel="precomputed").fit(kernel, present)
    return KernelMachine(
        standardise,
        centres=standardised[svm.support_],
        weights=svm.dual_coef_[0].astype(np.float32),
        gamma=gamma,
        bias=float(svm.intercept_[0]),
    )
