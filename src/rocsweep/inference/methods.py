"""The name that `.method` gives each method, and a sentence for a paper. docs/methods.md has the formulas."""

from rocsweep.results.means import OVER_GROUPS, SKEWED_T

WILSON, PROPIMP = "modified wilson", "propimp"
PLACEMENT, DELTA, BOOTSTRAP, MOVER = "placement score", "delta score", "bootstrap score", "mover score"
ORDER_STATISTIC, BEST_THRESHOLD = "order statistic", "best threshold"
POISSON, ROBUST_WALD = "scaled poisson", "robust wald"
JOINT, PAIRED_NORMAL, INDEPENDENT = "joint score", "bootstrap normal", "mover"
CLASS_MEAN, CHI = "mean of class intervals", "bootstrap chi"
OPTIMISM = "optimism corrected"

SENTENCES = {
    WILSON: "Intervals are Wilson score intervals, with the boundary modification of Brown, Cai and DasGupta (2001).",
    PROPIMP: "Intervals propagate Poisson limits for the four cells of the confusion matrix through the metric, by "
    "Newcombe's (2011) method of propagating imprecision.",
    PLACEMENT: "Intervals for the AUC are rocsweep's score intervals, on the variance of DeLong, DeLong and "
    "Clarke-Pearson (1988), or of Obuchowski (1997) for clustered data.",
    DELTA: "Intervals are rocsweep's score intervals, on the delta-method variance.",
    BOOTSTRAP: "Intervals are rocsweep's score intervals, on the variance of a nonparametric bootstrap.",
    CHI: "Intervals for smooth calibration errors are from a nonparametric bootstrap, with rocsweep's noncentral chi "
    "approximation for the lower limit, which allows for the errors' upward bias.",
    MOVER: "Intervals join rocsweep's score intervals for the two classes' mean risks, by the method of variance "
    "estimates recovery (Zou and Donner 2008).",
    ORDER_STATISTIC: "Intervals join order-statistic limits for the threshold with Wilson limits for the rate at it, "
    "after Hilgers (1991), by Newcombe's (2011) method of propagating imprecision.",
    BEST_THRESHOLD: "Intervals are Newcombe's (1998) hybrid score intervals at the best threshold, with the "
    "unfavourable limit widened by the Kolmogorov distribution to allow for its selection.",
    POISSON: "Intervals for the observed-to-expected ratio are exact Poisson limits (Garwood 1936), on a count scaled "
    "by its estimated dispersion.",
    ROBUST_WALD: "Intervals are Wald intervals from the logistic recalibration model, on the larger of its "
    "model-based and sandwich variances.",
    CLASS_MEAN: "Intervals for averages over classes are the means of the classes' limits, which is conservative.",
    OPTIMISM: "Sensitivity and specificity at the chosen threshold are corrected for optimism by the bootstrap (Efron "
    "1983), choosing again in each replicate, with rocsweep's factor of 1.26 for the optimism that resampling misses. "
    "Other metrics and the intervals follow from the corrected table.",
    "wilson": "Intervals are Wilson (1927) score intervals.",
    "clopper_pearson": "Intervals are exact binomial intervals (Clopper and Pearson 1934).",
    "delong": "Inference for the AUC uses the normal approximation of DeLong, DeLong and Clarke-Pearson (1988).",
    "obuchowski": "Inference for the AUC uses Obuchowski's (1997) normal approximation for clustered data.",
    "wald": "Inference uses the normal approximation, with the delta-method variance.",
    "bca": "Intervals are bias-corrected and accelerated bootstrap intervals (Efron 1987).",
    "percentile": "Intervals are bootstrap percentile intervals.",
    "basic": "Intervals are basic bootstrap intervals.",
    "normal": "Intervals are normal intervals on the bootstrap standard error.",
    JOINT: "Intervals and tests for paired differences are the extremes over a joint confidence region, built from each"
    " value's own interval and their estimated correlation, as implemented in rocsweep.",
    PAIRED_NORMAL: "Intervals and tests for paired differences use the standard error of a paired nonparametric "
    "bootstrap, widened to allow for the estimates' bias.",
    INDEPENDENT: "Intervals and tests for differences between samples join the samples' own intervals, by the method of"
    " variance estimates recovery (Zou and Donner 2008).",
    SKEWED_T: "Intervals are Student's t intervals, widened on their skewed side by Hall's (1992) transformation.",
    OVER_GROUPS: "Means over groups have Student's t intervals with the groups as units, widened on their skewed side "
    "by Hall's (1992) transformation.",
    "welch": "Differences between samples use Welch's t test on their standard errors.",
    "permutation": "P-values are from a paired permutation test that swaps the two models' predictions.",
    "mcnemar": "P-values are from McNemar's exact test.",
}
