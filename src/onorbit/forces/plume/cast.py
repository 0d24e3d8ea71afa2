"""What one newton of a plume does to one part.

Each triangle that faces the source is halved, as the source sees it, until the law is smooth over each cell. A cell
that nothing can shade is integrated by a rule of second degree, and one that a solid hides is dropped. Rays are cast
only in the rest. So an outline is exact however small, far or edge-on it is, and only shadows' edges are sampled.
"""

import math

import numpy as np

from onorbit.base.block import Block, FloatRows, Floats, IntRows, Ints
from onorbit.base.kernel import clear, inlined, routine
from onorbit.base.vec import Vec, accumulate, cross, dot, load, norm, store, transposed_times
from onorbit.forces.plume.law import DIFFUSE, REACH, WIDTH, absorbed, flux, off_axis, recoil
from onorbit.rays.exposure import GOLDEN, Exposure
from onorbit.rays.geometry import box_reach
from onorbit.rays.surface import APEX, AREA, HALF_SIZE, LEFT, MIDDLE, NORMAL, RIGHT, SPREAD
from onorbit.rays.viewpoint import EYE, GAP, HIDDEN, Viewpoint, is_hidden, is_in_the_open, is_seen, screens_of_triangle

# A response's row: the force, its torque about the source, the peak pressure, and about the least distance that
# gas flew, which is 0 if none arrived. Last is the solid angle that an even flux would need for the same load.
FORCE, TORQUE, PRESSURE, NEAREST, SOLID_ANGLE, RESPONSE_SIZE = 0, 3, 6, 7, 8, 9

RAYS = 2048  # over all the momentum that a part catches, were all of it in doubt
RAYS_PER_CELL = 12  # with more it is halved, since a half may be wholly lit or hidden
DEEP_SHADE = 1 / 16  # a part that catches less of what is in doubt is treated as if it caught this much
COARSEST, FINEST = 0.7, 0.01  # a cell's longest side, in widths of the plume
CURVED = 3e-4  # of a part's momentum: how far a cell's may be from what its middle alone would give
NEAR_PEAK, PEAK_STEP = 0.9, 0.03  # of the peak pressure: a cell that comes so near may vary by so much
MAX_DEPTH = 80
EDGE_ON = 1e-12  # a cosine that is only rounding
INSET = 1e-3  # of the way from a corner to its cell's middle, where a ray is surely on the cell's own triangle

Cell = tuple[Vec, Vec, Vec]  # unit vectors
_FLUX, _DEPTH, _CELL_SIZE = 9, 12, 13  # a cell's row: three unit vectors, the flux along each, and its depth


class Caster(Block):
    """All that changes in it is scratch."""

    exposure: Exposure
    viewpoint: Viewpoint
    refinement: float  # a factor on the number of rays along a side
    cells: FloatRows  # a stack
    screens: IntRows  # row 0 has the part's, and each further row those of the last cell at one depth
    screen_counts: Ints
    part: int = 0
    is_hollow: bool = False  # both of its sides can be struck
    triangle: int = 0  # as `is_seen` takes it
    inward: Floats  # the triangle's unit normal that points away from the source
    height: float = 0.0  # of the source over the triangle's plane
    scale: float = 0.0  # the momentum against which errors are judged. Zero asks only for a rough sum, with no rays
    lit: float = 0.0  # the momentum that was found to arrive, or in a rough sum that may
    squares: float = 0.0  # the integral of the flux's square over that
    doubtful: float = 0.0  # that of the cells which needed rays
    turns: float = 0.0  # of the lattice
    landed: FloatRows  # the directions of those of a cell's rays that arrive

    def __init__(self, exposure: Exposure, refinement: float) -> None:
        super().__init__(
            exposure=exposure,
            viewpoint=Viewpoint(exposure.geometry),
            refinement=refinement,
            cells=np.zeros((MAX_DEPTH + 2, _CELL_SIZE)),
            screens=np.zeros((MAX_DEPTH + 2, exposure.geometry.body.size), np.int64),
            screen_counts=np.zeros(MAX_DEPTH + 2, np.int64),
            inward=np.zeros(3),
            landed=np.zeros((RAYS_PER_CELL + 1, 3)),
        )


@routine
def cast(caster: Caster, law: Floats, part: int, response: Floats, least_scale: float) -> None:
    """Fill `response`. The part's screens must be in row 0 of `caster.screens`.

    Errors are judged against the momentum that it catches, or against `least_scale` if that is more.
    """
    clear(response)
    if is_hidden(caster.viewpoint, part, caster.screens[0, : caster.screen_counts[0]]):
        return
    caster.part, caster.scale = part, 0.0
    caster.is_hollow = not caster.exposure.is_convex[part] or _is_inside(caster, part)
    _sweep(caster, law, response)
    scale = caster.lit
    for _ in range(4 if scale > 0.0 else 0):
        caster.scale = max(scale, least_scale)
        _sweep(caster, law, response)
        # Where most is shaded, few rays fell on what counts: cast once more, closer.
        scale = max(caster.lit, DEEP_SHADE * caster.doubtful, least_scale)
        if caster.lit == 0.0 or scale > caster.scale / 4:
            break
    if caster.lit == 0.0:
        response[NEAREST] = 0.0
    else:
        response[SOLID_ANGLE] = caster.lit**2 / caster.squares


@routine
def _is_inside(caster: Caster, part: int) -> bool:
    """Whether a convex part holds the source."""
    exposure, eye, first = caster.exposure, load(caster.viewpoint.sight[part], EYE), caster.exposure.first_patch[part]
    if caster.viewpoint.sight[part, GAP] > 0.0:
        return False
    for index in range(exposure.first_triangle[first], exposure.first_triangle[first + exposure.patch_count[part]]):
        if dot(load(exposure.triangles[index], AREA), eye - load(exposure.triangles[index], APEX)) > 0.0:
            return False
    return True


@routine
def _sweep(caster: Caster, law: Floats, response: Floats) -> None:
    """The peak pressure of an earlier sweep stays, to guide this one."""
    exposure, part = caster.exposure, caster.part
    pose, eye, first = caster.viewpoint.pose[part], load(caster.viewpoint.sight[part], EYE), exposure.first_patch[part]
    caster.lit, caster.squares, caster.doubtful, caster.turns = 0.0, 0.0, 0.0, 0.3
    clear(response[:PRESSURE])
    response[NEAREST] = math.inf
    for patch in range(first, first + exposure.patch_count[part]):
        if not _may_be_struck(caster, law, exposure.patches[patch]):
            continue
        for index in range(exposure.first_triangle[patch], exposure.first_triangle[patch + 1]):
            row = exposure.triangles[index]
            area, a = load(row, AREA), load(row, APEX) - eye
            volume = dot(area, a)
            if (volume > 0.0 and not caster.is_hollow) or volume**2 <= EDGE_ON**2 * dot(area, area) * dot(a, a):
                continue
            b, c = load(row, LEFT if volume > 0.0 else RIGHT) - eye, load(row, RIGHT if volume > 0.0 else LEFT) - eye
            per_area = math.copysign(1.0, volume) / norm(area)
            store(caster.inward, 0, transposed_times(pose, per_area * area))
            caster.height = volume * per_area
            caster.triangle = -1 if exposure.is_convex[part] else index - exposure.first_triangle[first]
            a = _unit(transposed_times(pose, a))
            b = _unit(transposed_times(pose, b))
            c = _unit(transposed_times(pose, c))
            _put(caster.cells[0], a, b, c, Vec(flux(law, a), flux(law, b), flux(law, c)), 0)
            _integrate(caster, law, response)


@inlined
def _may_be_struck(caster: Caster, law: Floats, patch: Floats) -> bool:
    pose, half = caster.viewpoint.pose[caster.part], load(patch, HALF_SIZE)
    middle = load(patch, MIDDLE) - load(caster.viewpoint.sight[caster.part], EYE)
    distance, radius, normal = norm(middle), norm(half), load(patch, NORMAL)
    behind = dot(middle, normal) - box_reach(half, normal) - patch[SPREAD] * (distance + radius)
    if behind > 0.0 and not caster.is_hollow:
        return False
    return not beyond_reach(law, transposed_times(pose, middle) / distance, radius / distance) > 0.0


@inlined
def beyond_reach(law: Floats, heading: Vec, sine: float) -> float:
    """At least how far outside the plume a sphere is, as an angle. `sine` is its radius over its distance."""
    if not sine < 1.0:
        return 0.0
    return max(off_axis(heading) - math.sqrt(2.0 - 2.0 * math.sqrt(1.0 - sine * sine)) - float(law[REACH]), 0.0)


@routine
def _integrate(caster: Caster, law: Floats, response: Floats) -> None:
    """Add the cell at the bottom of the stack, by halves where need be."""
    cells, inward, waiting = caster.cells, load(caster.inward, 0), 1
    coarsest = (COARSEST * law[WIDTH] / caster.refinement * (1.0 if caster.scale else 2.0)) ** 2
    while waiting:
        waiting -= 1
        row = cells[waiting]
        a, b, c, fluxes, depth = load(row, 0), load(row, 3), load(row, 6), load(row, _FLUX), int(row[_DEPTH])
        # Turn the corners so that the longest side is from b to c.
        longest, second, third = dot(b - c, b - c), dot(c - a, c - a), dot(a - b, a - b)
        if second > longest and second >= third:
            a, b, c, fluxes, longest = b, c, a, Vec(fluxes.y, fluxes.z, fluxes.x), second
        elif third > longest:
            a, b, c, fluxes, longest = c, a, b, Vec(fluxes.z, fluxes.x, fluxes.y), third
        is_dry = fluxes.x + fluxes.y + fluxes.z == 0.0 and longest < 1.0
        if is_dry and off_axis(_unit(a + b + c)) - 0.7 * math.sqrt(longest) > law[REACH]:
            continue
        count = caster.screen_counts[depth]
        if count:
            among, found = caster.screens[depth, :count], caster.screens[depth + 1]
            on_a, on_b, on_c = _point(caster, a), _point(caster, b), _point(caster, c)
            count = screens_of_triangle(caster.viewpoint, caster.part, on_a, on_b, on_c, inward, among, found)
            if count == HIDDEN:
                continue
        caster.screen_counts[depth + 1] = count
        screens, is_last = caster.screens[depth + 1, :count], depth == MAX_DEPTH
        if (longest <= coarsest or is_last) and _add_cell(caster, law, response, (a, b, c), fluxes, screens, is_last):
            continue
        half = _unit(b + c)
        at_half = flux(law, half)
        _put(cells[waiting], a, b, half, Vec(fluxes.x, fluxes.y, at_half), depth + 1)
        _put(cells[waiting + 1], a, half, c, Vec(fluxes.x, at_half, fluxes.z), depth + 1)
        waiting += 2


@inlined
def _add_cell(
    caster: Caster, law: Floats, response: Floats, cell: Cell, fluxes: Vec, screens: Ints, is_last: bool
) -> bool:
    """Its longest side is opposite its first corner. Return False, with no load added, if it must be halved."""
    (a, b, c), inward, refinement = cell, load(caster.inward, 0), caster.refinement
    per_length = 1.0 / norm(a + b + c)
    middle, at_corners = per_length * (a + b + c), (fluxes.x + fluxes.y + fluxes.z) / 3.0
    # On the flat triangle between unit vectors, dΩ is a share of this volume over the cube of the distance.
    volume, at_middle = abs(dot(a, cross(b - a, c - a))) / 2.0, flux(law, middle)
    weight = at_middle * (3.0 * per_length) ** 3
    momentum, is_doubtful = volume * (0.75 * weight + 0.25 * at_corners), screens.size > 0 or caster.triangle >= 0
    if not momentum:
        return True
    cosines = dot(a, inward), dot(b, inward), dot(c, inward)
    response[NEAREST] = min(response[NEAREST], caster.height / max(cosines))
    is_rough = _seek_peak(caster, law, response, (middle, a, b, c), (at_middle, fluxes.x, fluxes.y, fluxes.z), screens)
    if not caster.scale:
        caster.lit += momentum
        return True
    is_rough |= volume * abs(weight - at_corners) / 4.0 > CURVED * caster.scale / refinement**2
    # Scattered gas pushes as hard at a grazing angle, where its lever grows without bound.
    is_rough |= law[DIFFUSE] > 0.0 and max(cosines) > 1.3 * min(cosines)
    rays = is_doubtful * momentum / caster.scale * RAYS * refinement**2
    if not is_last and (rays > RAYS_PER_CELL or (is_rough and norm(b - c) > FINEST * law[WIDTH] / refinement)):
        return False
    caster.doubtful += is_doubtful * momentum
    if not is_doubtful or _sample(caster, law, response, cell, volume, int(min(rays, RAYS_PER_CELL)) + 1, screens):
        _land(caster, law, response, middle, at_middle, 0.75 * volume * (3.0 * per_length) ** 3)
        _land(caster, law, response, a, fluxes.x, volume / 12.0)
        _land(caster, law, response, b, fluxes.y, volume / 12.0)
        _land(caster, law, response, c, fluxes.z, volume / 12.0)
    return True


@inlined
def _seek_peak(
    caster: Caster,
    law: Floats,
    response: Floats,
    directions: tuple[Vec, Vec, Vec, Vec],
    fluxes: tuple[float, float, float, float],
    screens: Ints,
) -> bool:
    """Raise the peak pressure to that of a cell's middle and corners. Return whether a higher may lie between them."""
    pressures = (
        _pressure(caster, law, directions[0], fluxes[0]),
        _pressure(caster, law, directions[1], fluxes[1]),
        _pressure(caster, law, directions[2], fluxes[2]),
        _pressure(caster, law, directions[3], fluxes[3]),
    )
    is_steep, is_near = min(pressures) < (1.0 - PEAK_STEP / caster.refinement) * max(pressures), False
    for index in range(4):
        if pressures[index] > (NEAR_PEAK if is_steep and not is_near else 1.0) * response[PRESSURE]:
            point = _point(caster, directions[index] + INSET * (directions[0] - directions[index]))
            if is_seen(caster.viewpoint, caster.part, caster.triangle, point, screens):
                is_near |= _note_pressure(caster, response, point, pressures[index], screens)
    return is_near and is_steep


@inlined
def _note_pressure(caster: Caster, response: Floats, point: Vec, pressure: float, screens: Ints) -> bool:
    """Return False if the point would set a peak, but is only on the rim of something buried."""
    if pressure <= (1.0 + 1e-4) * response[PRESSURE]:  # a smaller rise is not worth the rays
        return True
    is_open = is_in_the_open(caster.viewpoint, caster.part, point, load(caster.inward, 0), screens)
    if is_open:
        response[PRESSURE] = pressure
    return is_open


@routine
def _sample(caster: Caster, law: Floats, response: Floats, cell: Cell, volume: float, rays: int, screens: Ints) -> bool:
    """Add a cell by a lattice of rays. If all arrive, add nothing and return True: the rule is then the better."""
    (a, b, c), landed, count = cell, caster.landed, 0
    for ray in range(rays):
        caster.turns = (caster.turns + GOLDEN) - np.floor(caster.turns + GOLDEN)
        # Each ray has a strip of the cell. Its place across that changes too, or a lone one would always be central.
        across = (ray + 34.0 * caster.turns - np.floor(34.0 * caster.turns)) / rays
        flat = a + math.sqrt(caster.turns) * (b - a + across * (c - b))
        if is_seen(caster.viewpoint, caster.part, caster.triangle, _point(caster, flat), screens):
            store(landed[count], 0, flat)
            count += 1
    for ray in range(count if count < rays else 0):
        per_length = 1.0 / norm(load(landed[ray], 0))
        direction = per_length * load(landed[ray], 0)
        arriving = flux(law, direction)
        _land(caster, law, response, direction, arriving, per_length**3 * volume / rays)
        _note_pressure(
            caster, response, _point(caster, direction), _pressure(caster, law, direction, arriving), screens
        )
    return count == rays


@inlined
def _land(caster: Caster, law: Floats, response: Floats, direction: Vec, arriving: float, solid_angle: float) -> None:
    momentum = arriving * solid_angle
    caster.lit, caster.squares = caster.lit + momentum, caster.squares + momentum * arriving
    accumulate(response, FORCE, momentum * absorbed(law) * direction)
    if recoil(law, 1.0):  # what flies straight from the source has no torque about it
        inward = load(caster.inward, 0)
        push = momentum * recoil(law, dot(direction, inward)) * inward
        accumulate(response, FORCE, push)
        accumulate(response, TORQUE, cross(_point(caster, direction), push))


@inlined
def _pressure(caster: Caster, law: Floats, direction: Vec, arriving: float) -> float:
    """Along the normal, from a flux in N/sr."""
    cosine = dot(direction, load(caster.inward, 0))
    return arriving * cosine**3 / caster.height**2 * (absorbed(law) * cosine + recoil(law, cosine))


@inlined
def _point(caster: Caster, direction: Vec) -> Vec:
    return caster.height / dot(direction, load(caster.inward, 0)) * direction


@inlined
def _unit(vector: Vec) -> Vec:
    return (1.0 / norm(vector)) * vector


@inlined
def _put(cell: Floats, a: Vec, b: Vec, c: Vec, fluxes: Vec, depth: int) -> None:
    store(cell, 0, a)
    store(cell, 3, b)
    store(cell, 6, c)
    store(cell, _FLUX, fluxes)
    cell[_DEPTH] = depth
