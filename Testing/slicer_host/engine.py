"""The real scene and logics, wired up as the desktop application's Qt code would."""

from types import SimpleNamespace

import slicer
import vtk

_LOGICS = {"Volumes": "Volumes", "Models": "Models", "Markups": "Markups", "Segmentations": "SegmentationsModule"}


def start_engine(temporary):
    """Set `slicer.mrmlScene` and `slicer.modules`, and return the application logic."""
    scene = slicer.mrmlScene = slicer.vtkMRMLScene()
    application = slicer.vtkSlicerApplicationLogic()
    application.SetMRMLScene(scene)
    application.SetTemporaryPath(str(temporary))
    application.GetColorLogic().SetMRMLScene(scene)
    application.GetColorLogic().AddDefaultColorNodes()
    application.SetModuleLogic("Colors", application.GetColorLogic())
    slicer.modules = SimpleNamespace()
    for name, kind in _LOGICS.items():
        logic = getattr(slicer, f"vtkSlicer{kind}Logic")()
        logic.SetMRMLApplicationLogic(application)
        logic.SetMRMLScene(scene)
        application.SetModuleLogic(name, logic)
        setattr(slicer.modules, name.lower(), SimpleNamespace(logic=lambda logic=logic: logic))

    cache, files = slicer.vtkCacheManager(), slicer.vtkDataIOManager()
    cache.SetRemoteCacheDirectory(str(temporary / "cache"))
    files.SetCacheManager(cache)
    scene.SetCacheManager(cache)
    scene.SetDataIOManager(files)
    scene.GetSubjectHierarchyNode()
    scene.AddObserver(scene.NodeAddedEvent, _add_item)
    scene.AddObserver(scene.NodeAboutToBeRemovedEvent, _remove_item)
    return application


@vtk.calldata_type(vtk.VTK_OBJECT)
def _add_item(scene, event, node):
    if node.IsA("vtkMRMLDisplayableNode") and not node.GetHideFromEditors() and not scene.IsImporting():
        hierarchy = scene.GetSubjectHierarchyNode()
        hierarchy.CreateItem(hierarchy.GetSceneItemID(), node)


@vtk.calldata_type(vtk.VTK_OBJECT)
def _remove_item(scene, event, node):
    if node.IsA("vtkMRMLDisplayableNode") and not scene.IsClosing():
        hierarchy = scene.GetSubjectHierarchyNode()
        if item := hierarchy.GetItemByDataNode(node):
            hierarchy.RemoveItem(item, False, False)
