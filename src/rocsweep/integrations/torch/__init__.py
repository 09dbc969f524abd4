"""torchmetrics' classification metrics under their own names, and any other metrics as `Metrics`."""

from rocsweep.integrations.torch.classes import (
    AUROC,
    Accuracy,
    AveragePrecision,
    CalibrationError,
    CohenKappa,
    ConfusionMatrix,
    F1Score,
    JaccardIndex,
    MatthewsCorrCoef,
    Precision,
    Recall,
    Specificity,
)
from rocsweep.integrations.torch.metrics import Metrics

__all__ = [
    "AUROC",
    "Accuracy",
    "AveragePrecision",
    "CalibrationError",
    "CohenKappa",
    "ConfusionMatrix",
    "F1Score",
    "JaccardIndex",
    "MatthewsCorrCoef",
    "Metrics",
    "Precision",
    "Recall",
    "Specificity",
]
