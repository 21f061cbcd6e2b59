"""`slicer.packaging`. The host installs nothing: it answers as a user who declines."""

from importlib import metadata

from packaging.requirements import Requirement


def pip_check(requirements):
    for requirement in map(Requirement, [requirements] if isinstance(requirements, str) else requirements):
        try:
            if not requirement.specifier.contains(metadata.version(requirement.name), prereleases=True):
                return False
        except metadata.PackageNotFoundError:
            return False
    return True


def pip_ensure(requirements, constraints=None, requester=None, prompt_install=True, prompt_restart=True):
    if not pip_check(requirements):
        raise RuntimeError("User declined the installation")
