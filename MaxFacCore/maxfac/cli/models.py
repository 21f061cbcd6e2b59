"""`maxfac models`: the models in the cache, and putting an nnU-Net there."""

import argparse
from pathlib import Path

import maxfac
from maxfac.cli.options import Commands
from maxfac.cli.progress import terminal_progress
from maxfac.networks.cache import cache, installed
from maxfac.networks.published import PUBLISHED


def register(commands: Commands) -> None:
    parser = commands.add_parser("models", help="list the named models, or download or import an nnU-Net")
    parser.set_defaults(run=_list)
    actions = parser.add_subparsers(metavar="ACTION")
    actions.add_parser("list", help="what is published and what is installed")

    parser = actions.add_parser("download", help="fetch a published model")
    parser.add_argument("name", choices=PUBLISHED)
    parser.add_argument("--url", help="a mirror of the same archive")
    parser.set_defaults(run=_download)

    parser = actions.add_parser("import", help="install a model from its zip, without the network")
    parser.add_argument("archive", type=Path, metavar="ZIP")
    parser.add_argument("--name", help="default: the published model's, or else the file's")
    parser.set_defaults(run=_import)


def _list(options: argparse.Namespace) -> None:
    for name in dict.fromkeys([*PUBLISHED, *installed()]):
        state = "installed" if name in installed() else "not installed"
        print(f"{name}: {state}. {PUBLISHED[name].credit if name in PUBLISHED else ''}".rstrip())
    print(f"Models are kept in {cache()}")


def _download(options: argparse.Namespace) -> None:
    print(PUBLISHED[options.name].credit, flush=True)
    with terminal_progress(logged=True) as progress:
        folder = maxfac.download_model(options.name, url=options.url, progress=progress)
    print(f"Installed. Use it with --model {folder.name}")


def _import(options: argparse.Namespace) -> None:
    print(f"Installed. Use it with --model {maxfac.import_model(options.archive, name=options.name).name}")
