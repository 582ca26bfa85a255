from .shader import Shader as Shader
from .shader import compile_shader as compile_shader
from .typenames import spell as spell
