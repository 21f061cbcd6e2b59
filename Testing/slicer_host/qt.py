"""Slicer's flat `qt` module."""

from PySide6 import QtCore, QtGui, QtWidgets

from slicer_host.forms import FormLoader
from slicer_host.proxy import Class

QUiLoader = Class(FormLoader)


def __getattr__(name):
    for library in (QtCore, QtGui, QtWidgets):
        if name.startswith("Q") and hasattr(library, name):
            return globals().setdefault(name, Class(getattr(library, name)))
    raise AttributeError(f"module 'qt' has no attribute '{name}'")
