"""The note on a frame whose camera sees no mesh. It goes by the meshes' boxes, so it may miss one."""

import numpy as np

from ..core.types import Floats, Size
from ..scene.scene import Scene
from .focus import in_view
from .job import Job
from .steps import Draw


def empty_view_notes(job: Job) -> tuple[str, ...]:
    """What is wrong, and the keys of the main camera that are the likely cause."""
    result = job.plan.steps[job.plan.result]
    if (viewpoint := result.viewpoint) is None or viewpoint.camera is not None:
        return ()
    draws = [step for step in job.plan.steps.values() if isinstance(step, Draw) and step.viewpoint == viewpoint]
    meshes = (mesh for draw in draws for mesh, index in zip(draw.meshes, draw.ids, strict=True) if index >= 0)
    if (first := next(meshes, None)) is None:
        return ()
    view = job.view(result)
    x, y, z, w = (view.matrix @ (*first.centre.tolist(), 1)).tolist()
    if max(abs(x), abs(y), abs(z)) < w:  # as is usual, which spares looking at the rest
        return ()
    boxes = np.array([first.corners, *(mesh.corners for mesh in meshes)])
    depths, visible = in_view(view, boxes)
    if not visible.any():
        problem = "every mesh is behind the camera" if depths.max() <= 0 else "the camera sees no mesh"
        return ("; ".join([problem, *_causes(job.scene, viewpoint.size, boxes, depths.max() <= 0)]),)
    nearest, farthest = depths[:, visible].min(axis=0), depths[:, visible].max(axis=0)
    if ((nearest <= view.far) & (farthest >= view.near)).any():
        return ()
    return ("the camera sees no mesh between its near and far planes; left out, those are fitted to the scene",)


def _causes(scene: Scene, size: Size, boxes: Floats, behind: bool) -> list[str]:
    camera, causes = scene.camera, []
    if camera.intrinsics and not behind:
        width, height = camera.image_size or size
        causes.append(f"intrinsics are in pixels of a {width}×{height} picture, or give image_size")
    if camera.extrinsics or camera.view:
        matrix, forward = ("extrinsics go", "forward") if camera.extrinsics else ("view goes", "backward")
        causes.append(f"{matrix} from world to camera, with z {forward}")
    elif camera.eye and not (camera.target or camera.direction):
        causes.append("with an eye and no target it looks at the origin")
    if not (scene.meshes.moves or camera.given_pose):  # an animation shows only the notes that all its frames share
        middle = (boxes.min(axis=(0, 1)) + boxes.max(axis=(0, 1))) / 2
        causes.append(f"the meshes' centre is [{', '.join(f'{each:z.8g}' for each in middle)}]")
    return causes
