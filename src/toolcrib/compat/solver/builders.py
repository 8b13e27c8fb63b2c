"""The function that builds each kind of value. A `Solver` is given these, since they call it back for parts."""

from toolcrib.compat.logic import kinds
from toolcrib.compat.solver.arrays import build_array
from toolcrib.compat.solver.numbers import build_number
from toolcrib.compat.solver.objects import build_object
from toolcrib.compat.solver.strings import build_string

BUILDERS = {
    kinds.STRING: build_string,
    kinds.INTEGER: build_number,
    kinds.FRACTION: build_number,
    kinds.OBJECT: build_object,
    kinds.ARRAY: build_array,
}
