"""Loads .ui files with stand-ins for Slicer's widgets. Qt turns a misspelt property into a dynamic one; this fails."""

from xml.etree import ElementTree

from PySide6.QtUiTools import QUiLoader
from PySide6.QtWidgets import QWidget

from slicer_host.widgets import STAND_INS


class FormLoader(QUiLoader):
    def createWidget(self, className, parent=None, name=""):
        if className not in STAND_INS:
            return super().createWidget(className, parent, name)
        widget = STAND_INS[className](parent)
        widget.setObjectName(name)
        return widget

    def load(self, file):
        form = super().load(file)
        for element in ElementTree.parse(file.fileName()).iter("widget"):
            name = element.get("name")
            widget = form if name == form.objectName() else form.findChild(QWidget, name)
            if widget is None or widget.metaObject().className() != element.get("class"):
                raise TypeError(f"{name}: there is no widget class {element.get('class')}")
            for setting in element.findall("property"):
                if setting.get("stdset") != "0" and widget.metaObject().indexOfProperty(setting.get("name")) < 0:
                    raise AttributeError(f"{name} has no property {setting.get('name')}")
        return form
