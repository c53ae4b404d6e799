"""Tests through bpy. The environment variable BVM names the bvm program."""
