"""The host must refuse what Slicer would refuse, or passing on it would mean nothing."""

import json
from xml.etree import ElementTree

import pytest
import qt
import slicer

from maxfac.choices import CHOICES
from slicer_host.widgets import STAND_INS


@pytest.fixture(scope="module")
def real(shared):
    return json.loads((shared / "reference/slicer-widgets.json").read_bytes())["widgets"]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda button: button.text(),
        lambda button: setattr(button, "note", 1),
        lambda button: setattr(button, "width", 1),
        lambda button: button.setText(text="keyword"),
        lambda button: button.connect("clicked(int)", print),
    ],
)
def test_what_fails_under_pythonqt_fails_here(mistake):
    with pytest.raises((TypeError, AttributeError)):
        mistake(qt.QPushButton())


def test_properties_enums_and_callbacks_behave_as_under_pythonqt():
    button, heard = qt.QPushButton(), []
    button.objectName, button.checkable = "go", True
    button.connect("clicked(bool)", lambda checked="default": heard.append(checked))
    button.connect("clicked(bool)", lambda: heard.append("none"))
    button.click()
    assert (button.name, heard, qt.QProcess.Running, qt.QProcess().NotRunning) == ("go", [True, "none"], 2, 0)
    assert not hasattr(slicer, "arrayFromVolume")


def test_a_misspelt_property_in_a_form_fails(tmp_path):
    widget = '<widget class="QLabel" name="a"><property name="txet"><string>b</string></property></widget>'
    (tmp_path / "form.ui").write_text(f'<ui version="4.0">{widget}</ui>')
    with pytest.raises(AttributeError, match="txet"):
        slicer.util.loadUI(str(tmp_path / "form.ui"))


@pytest.mark.parametrize("name", STAND_INS)
def test_stand_ins_offer_only_what_the_real_widgets_do(real, name):
    kind, facts = STAND_INS[name], real[name]
    base = kind.__bases__[0]
    meta = kind.staticMetaObject
    properties = {meta.property(n).name() for n in range(meta.propertyOffset(), meta.propertyCount())}
    methods = {key for key in vars(kind) if key[0].islower() and not hasattr(base, key)} - properties
    assert base.__name__ == facts["qt_base"]
    assert properties <= set(facts["properties"])
    assert methods <= {*facts["slots"], *facts["invokables"]} - set(facts["methods_hidden_by_property"])
    assert set(getattr(kind, "SIGNALS", ())) <= {each for every in facts["signals"].values() for each in every}


def test_forms_declare_slicers_widgets_and_use_their_real_flags(real, checkout):
    forms = [ElementTree.parse(path) for path in checkout.glob("*/Resources/UI/*.ui")]
    assert forms
    for form in forms:
        declared = {element.findtext("class"): element.findtext("header") for element in form.iter("customwidget")}
        assert {element.get("class") for element in form.iter("widget")} & set(real) == set(declared)
        for name, header in declared.items():
            assert any(path.endswith(f"/{header}") for path in real[name]["headers"])
        for flag in (flag for element in form.iter("set") for flag in element.text.split("|")):
            owner, _, value = flag.partition("::")
            assert owner not in real or any(value in values for values in real[owner]["enums"].values())


def test_each_choice_has_one_entry_in_its_combo_box(widget):
    boxes = vars(widget.ui) | vars(slicer.util.getModuleWidget("DentalAISegmentation").ui)
    boxes |= vars(slicer.util.getModuleWidget("ECRTexture").ui)
    boxes["pulpComboBox"] = boxes["pulpVerdictBox"]  # it belongs to a result, not to the settings
    assert {name: boxes[f"{name}ComboBox"].count for name in CHOICES} == {
        name: len(values) for name, values in CHOICES.items()
    }
