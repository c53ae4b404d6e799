"""Exports Blender's materials, node groups and objects for BVM. This package is also the Blender extension."""

import bpy

from . import operators
from .export import Exporter

__all__ = ["Exporter", "register", "unregister"]


def register() -> None:
    """Blender calls this when the extension is switched on."""
    for kind in operators.CLASSES:
        bpy.utils.register_class(kind)
    bpy.types.TOPBAR_MT_file_export.append(operators.export_menu_entry)


def unregister() -> None:
    """Blender calls this when the extension is switched off."""
    bpy.types.TOPBAR_MT_file_export.remove(operators.export_menu_entry)
    for kind in reversed(operators.CLASSES):
        bpy.utils.unregister_class(kind)
