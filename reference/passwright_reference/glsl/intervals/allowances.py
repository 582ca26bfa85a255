"""How far each operation of a shader may stray, as data."""

from dataclasses import dataclass

ULP = 2.0**-23  # the most that one step of float32 is, as a share of the value


@dataclass(frozen=True)
class Allowances:
    """Where no source is named, it is the table in section 4.7.1 of the GLSL 4.60 specification.

    Other functions inherit their error from their formula, as they do there: pow is exp2(y * log2(x)). A range always
    holds the unrounded result, so fusing a product with a sum needs no allowance. Any denormal may become 0.
    """

    #: Of a product, and of the largest term of a sum. Rounding to nearest takes half. The rest covers other rounding
    #: modes and regrouping, which can move a rounding from a small partial sum to a large one.
    rounding: float = ULP
    #: Of a quotient, which covers multiplying by a rounded reciprocal. Dividing by a power of two is exact.
    division: float = 2.5 * ULP
    #: Of sqrt, which may be 1 / inversesqrt: 2 ulp and a reciprocal's 1.
    root: float = 3 * ULP
    #: Of exp2(x): 3 of these, and 2 more for each unit of |x|.
    exponential: float = ULP
    #: Of log2, as a share of the result: 3 ulp.
    logarithm: float = 3 * ULP
    #: Of log2, absolute, which is what counts near 1.
    logarithm_near_one: float = 2.0**-21
    #: Of sin and cos, absolute. OpenGL states none; NVIDIA documents 2^-20.9 for its hardware's within one turn.
    sine: float = 2.0**-20
    #: Of sin and cos, for each unit of |x|: reducing x to one turn costs a rounded 1/2π and a rounded product.
    sine_reduction: float = 2 * ULP
    #: Of asin and acos, absolute. OpenGL states none; Mesa's polynomial is off by up to 4e-4.
    arcsine: float = 5e-4
    #: Of atan, absolute. OpenGL states none; Mesa's polynomial is off by about 1e-5.
    arctangent: float = 5e-5
    #: Of tanh, absolute: it is a quotient of sums of exponentials, each a few ulp off, and at most 1.
    hyperbolic: float = 16 * ULP
    #: Of a filtered value, as a share of its texels' spread. NVIDIA rounds each weight to 8 bits.
    filtering: float = 2 / 256
    #: Mip levels, either way. Drivers may take the longer axis of a footprint for its length, which is off by √2.
    detail: float = 0.5
    #: Mip levels, upward only. NVIDIA approximates the major axis of the footprint's ellipse this closely.
    ellipse: float = 0.1
