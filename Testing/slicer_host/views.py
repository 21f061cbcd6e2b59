"""Slicer's real slice and 3D views, drawn off-screen, and pictures of them beside a panel."""

import numpy as np
import slicer
import vtk
from PIL import Image
from PySide6.QtGui import QImage
from vtk.util.numpy_support import vtk_to_numpy

_MANAGERS = {
    "ThreeD": ["CameraDisplayableManager", "ModelDisplayableManager", "SegmentationsDisplayableManager3D"],
    "Slice": ["ModelSliceDisplayableManager", "SegmentationsDisplayableManager2D"],
}


class Views:
    """Stands for the layout manager. A view exists only while its picture is taken."""

    def __init__(self, application):
        self._application = application

    def resetThreeDViews(self):
        """Every picture resets its own camera."""

    def slice(self, volume, orientation, centre, field_mm, size):
        logic = slicer.vtkMRMLSliceLogic()
        logic.SetMRMLApplicationLogic(self._application)
        logic.SetMRMLScene(slicer.mrmlScene)
        slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(slicer.mrmlScene, True)
        self._application.SetSliceLogics(vtk.vtkCollection())
        self._application.GetSliceLogics().AddItem(logic)
        node = slicer.mrmlScene.GetSingletonNode("Red", "vtkMRMLSliceNode") or logic.AddSliceNode("Red")
        logic.SetSliceNode(node)
        node.SetOrientation(orientation)
        logic.ResizeSliceNode(*size)
        logic.GetSliceCompositeNode().SetBackgroundVolumeID(volume.GetID())
        node.SetFieldOfView(field_mm * size[0] / size[1], field_mm, 1)
        node.JumpSliceByCentering(*centre)

        def prepare(renderer):
            mapper, actor = vtk.vtkImageMapper(), vtk.vtkActor2D()
            mapper.SetColorWindow(255)
            mapper.SetColorLevel(127.5)
            mapper.SetInputConnection(logic.GetImageDataConnection())
            actor.SetMapper(mapper)
            actor.GetProperty().SetDisplayLocationToBackground()
            renderer.AddViewProp(actor)

        return self._render("Slice", node, size, prepare)

    def threeD(self, size, azimuth=0):
        logic = slicer.vtkMRMLViewLogic()
        logic.SetMRMLApplicationLogic(self._application)
        logic.SetMRMLScene(slicer.mrmlScene)
        node = slicer.mrmlScene.GetSingletonNode("1", "vtkMRMLViewNode") or logic.AddViewNode("1")

        def prepare(renderer):
            renderer.GradientBackgroundOn()
            renderer.SetBackground(node.GetBackgroundColor())
            renderer.SetBackground2(node.GetBackgroundColor2())
            renderer.GetRenderWindow().Render()
            renderer.GetActiveCamera().Azimuth(azimuth)
            renderer.ResetCamera()
            renderer.GetActiveCamera().Zoom(1.25)

        return self._render("ThreeD", node, size, prepare)

    def _render(self, kind, node, size, prepare):
        renderer, window, interactor = vtk.vtkRenderer(), vtk.vtkRenderWindow(), vtk.vtkGenericRenderWindowInteractor()
        window.SetOffScreenRendering(True)
        window.SetSize(*size)
        window.AddRenderer(renderer)
        interactor.SetRenderWindow(window)
        factory = getattr(slicer, f"vtkMRML{kind}ViewDisplayableManagerFactory").GetInstance()
        factory.SetMRMLApplicationLogic(self._application)
        for name in _MANAGERS[kind]:
            if not factory.IsDisplayableManagerRegistered(f"vtkMRML{name}"):
                factory.RegisterDisplayableManager(f"vtkMRML{name}")
        group = slicer.vtkMRMLDisplayableManagerGroup()
        group.Initialize(factory, renderer)
        node.SetMappedInLayout(1)
        group.SetMRMLDisplayableNode(node)
        prepare(renderer)
        window.Render()
        grab = vtk.vtkWindowToImageFilter()
        grab.SetInput(window)
        grab.Update()
        pixels = vtk_to_numpy(grab.GetOutput().GetPointData().GetScalars()).reshape(size[1], size[0], 3)
        group.SetMRMLDisplayableNode(None)
        window.Finalize()
        return Image.fromarray(pixels[::-1].copy())


def panel_picture(module_name, size):
    window = slicer.util.getModule(module_name).widgetRepresentation().window
    window.resize(*size)
    window.show()
    slicer.app.processEvents()
    image = window.grab().toImage().convertToFormat(QImage.Format_RGBA8888)
    return Image.fromarray(np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3])


def window_picture(module_name, volume, centre, four_up=False, height=640, field_mm=150):
    """The panel, three planes through an RAS point, and the 3D view: in a row for a long bone, or else two by two."""
    views, planes, half = slicer.app.layoutManager(), ("Axial", "Coronal", "Sagittal"), height // 2
    panel = panel_picture(module_name, (420, height))
    if four_up:
        parts = [views.slice(volume, plane, centre, field_mm, (420, half - 2)) for plane in planes]
        parts.append(views.threeD((420, half - 2), azimuth=40))
        places = [(panel.width + 3 + 423 * (n % 2), (half + 2) * (n // 2)) for n in range(4)]
    else:
        parts = [
            views.slice(volume, plane, centre, 330, (200 if plane == "Sagittal" else 240, height)) for plane in planes
        ]
        parts.append(views.threeD((340, height)))
        places = [(panel.width + x, 0) for x in (3, 246, 489, 692)]
    sheet = Image.new("RGB", (places[-1][0] + parts[-1].width, height), "white")
    for part, place in zip([panel, *parts], [(0, 0), *places], strict=True):
        sheet.paste(part, place)
    return sheet
