from workbench import bench  # noqa: F401
