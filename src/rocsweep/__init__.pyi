# One public name on each line: __init__.py reads them too.
from rocsweep.functions.areas import average_precision_score as average_precision_score
from rocsweep.functions.areas import roc_auc_score as roc_auc_score
from rocsweep.functions.curves import auc as auc
from rocsweep.functions.curves import confusion_matrix_at_thresholds as confusion_matrix_at_thresholds
from rocsweep.functions.curves import det_curve as det_curve
from rocsweep.functions.curves import precision_recall_curve as precision_recall_curve
from rocsweep.functions.curves import roc_curve as roc_curve
from rocsweep.metrics.metric import Metric as Metric
from rocsweep.metrics.metric import MetricInfo as MetricInfo
from rocsweep.metrics.metric import list_metrics as list_metrics
from rocsweep.metrics.metric import metric as metric
from rocsweep.threads import get_num_threads as get_num_threads
from rocsweep.threads import set_num_threads as set_num_threads
from rocsweep.undefined import UndefinedMetricWarning as UndefinedMetricWarning

__version__: str
