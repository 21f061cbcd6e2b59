"""PythonQt's rules over PySide6 objects. Code that would fail in Slicer fails here, and more loudly."""

import enum
import inspect

from PySide6 import QtCore
from PySide6.QtCore import QMetaMethod, QObject


def wrap(value):
    if isinstance(value, QObject):
        return Proxy(value)
    if isinstance(value, enum.Enum):
        return value.value
    return [wrap(item) for item in value] if isinstance(value, list) else value


def unwrap(value):
    return value._object if isinstance(value, Proxy) else value


def member(owner, kind, name):
    """A method or an enum's value, as PythonQt offers it on a class or its instances."""
    for base in kind.__mro__:
        for inner in vars(base).values():
            if isinstance(inner, enum.EnumMeta) and name in inner.__members__:
                return inner[name].value
    if name.startswith("_"):
        raise AttributeError(name)
    method = getattr(owner, name)

    def call(*arguments):  # PythonQt takes no keywords
        return wrap(method(*(_argument(name, n, unwrap(value)) for n, value in enumerate(arguments))))

    return call


_ENUM_ARGUMENTS = {
    ("open", 0): QtCore.QIODeviceBase.OpenModeFlag,
    ("setProcessChannelMode", 0): QtCore.QProcess.ProcessChannelMode,
}


def _argument(method, position, value):
    return _ENUM_ARGUMENTS[method, position](value) if (method, position) in _ENUM_ARGUMENTS else value


def _fitted(callback):
    """A callback gets as many arguments as it has positional parameters, defaulted ones included."""
    parameters = inspect.signature(callback).parameters.values()
    if any(parameter.kind == parameter.VAR_POSITIONAL for parameter in parameters):
        return callback
    count = sum(parameter.kind <= parameter.POSITIONAL_OR_KEYWORD for parameter in parameters)
    return lambda *arguments: callback(*arguments[:count])


class Proxy:
    def __init__(self, target):
        object.__setattr__(self, "_object", target)

    def __eq__(self, other):
        return self._object is unwrap(other)

    def __hash__(self):
        return id(self._object)

    def _property(self, name):
        meta = self._object.metaObject()
        index = meta.indexOfProperty("objectName" if name == "name" else name)
        return meta.property(index) if index >= 0 else None

    def __getattr__(self, name):
        if found := self._property(name):
            return wrap(self._object.property(found.name()))
        if isinstance(getattr(self._object, name, None), QtCore.SignalInstance):
            raise AttributeError(f"connect {name} by its signature; PythonQt binds just one overload")
        return member(self._object, type(self._object), name)

    def __setattr__(self, name, value):
        found = self._property(name)
        if not found or not found.isWritable():
            raise AttributeError(f"{self.className()} has no writable property {name}")
        if not self._object.setProperty(found.name(), unwrap(value)):
            raise TypeError(f"{self.className()}.{name} cannot be {value!r}")

    def className(self):
        return self._object.metaObject().className()

    def connect(self, signature, callback):
        """PythonQt only prints a line for a wrong signature, so the connection would silently be missing."""
        callback = _fitted(callback)
        if signature in getattr(self._object, "SIGNALS", ()):
            self._object._listeners.append((signature, callback))
            return True
        meta = self._object.metaObject()
        index = meta.indexOfSignal(signature)
        if index < 0 or meta.method(index).methodType() != QMetaMethod.Signal:
            raise TypeError(f"{self.className()} has no signal {signature}")
        count = meta.method(index).parameterCount()
        signal = getattr(self._object, signature.partition("(")[0])
        # PySide passes as many arguments as the function has parameters.
        signal.connect(
            [lambda: callback(), lambda a: callback(wrap(a)), lambda a, b: callback(wrap(a), wrap(b))][count]
        )
        return True


class Class:
    """A Qt class, whose instances are proxies."""

    def __init__(self, kind):
        self._kind = kind

    def __call__(self, *arguments):
        return wrap(self._kind(*map(unwrap, arguments)))

    def __getattr__(self, name):
        return member(self._kind, self._kind, name)
