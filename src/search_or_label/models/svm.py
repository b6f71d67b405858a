"""The RBF support vector machine of Kennedy et al."""

import numpy as np
from sklearn.svm import SVC

from search_or_label.arrays import Floats
from search_or_label.models.kernel import KernelMachine, Standardiser


def fit_svm(positives: Floats, negatives: Floats) -> KernelMachine:
    """Fit to two sets of examples, (n, d) and (m, d), with LIBSVM's defaults: C 1, gamma 1/d."""
    examples = np.concatenate([positives, negatives])
    present = np.arange(len(examples)) < len(positives)
    standardise = Standardiser.fit(examples)
    gamma = 1 / examples.shape[1]
    svm = SVC(C=1, gamma=gamma).fit(standardise(examples), present)
    return KernelMachine(
        standardise,
        centres=svm.support_vectors_.astype(np.float32),
        weights=svm.dual_coef_[0].astype(np.float32),
        gamma=gamma,
        bias=float(svm.intercept_[0]),
    )
