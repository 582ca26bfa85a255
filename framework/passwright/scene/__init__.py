"""What is drawn: meshes, their pictures, and the camera."""

import lazy_loader

# `pw.shapes` is looked up as an attribute of this package.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["shapes"])
