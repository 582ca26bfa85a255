from .allowances import Allowances as Allowances
from .atlas import TextureRange as TextureRange
from .evaluation import Evaluation as Evaluation
from .evaluation import evaluate as evaluate
from .evaluation import needs_quads as needs_quads
from .sites import Waiver as Waiver
