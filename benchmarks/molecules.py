"""Time `audit_dataset` on molecules in memory: python benchmarks/molecules.py FILE.smi COUNT

The molecules are PyG items with one-hot atoms and bonds. To get enough of them, each further copy of a molecule has a
chain of carbons on one of its atoms. The script prints CPU seconds, and also runs on an earlier release.
"""

import random
import resource
import sys
from pathlib import Path

import igraph  # noqa: F401  (so that importing it is not timed)
import torch
from rdkit import Chem, rdBase
from torch.nn.functional import one_hot
from torch_geometric.data import Data

import expgen

ELEMENTS = {"C": 0, "N": 1, "O": 2, "S": 3}
BONDS = {"SINGLE": 0, "DOUBLE": 1, "AROMATIC": 2}


def parts_of(molecule):
    atoms = [ELEMENTS.get(atom.GetSymbol(), 4) for atom in molecule.GetAtoms()]
    bonds = [(b.GetBeginAtomIdx(), b.GetEndAtomIdx(), BONDS.get(str(b.GetBondType()), 3)) for b in molecule.GetBonds()]
    return atoms, bonds


def item_of(atoms, bonds, chain, rng):
    path = [rng.randrange(len(atoms)), *range(len(atoms), len(atoms) + chain)]
    bonds = [*bonds, *((path[step], path[step + 1], 0) for step in range(chain))]
    arcs = torch.tensor([*bonds, *((v, u, kind) for u, v, kind in bonds)])
    return Data(
        x=one_hot(torch.tensor(atoms + [0] * chain), 5).float(),
        edge_index=arcs[:, :2].T.contiguous(),
        edge_attr=one_hot(arcs[:, 2], 4).float(),
        y=torch.tensor([[rng.gauss(0, 1)]]),
    )


def main(path, count):
    rdBase.DisableLog("rdApp.*")
    molecules = [Chem.MolFromSmiles(line.split()[0]) for line in Path(path).read_text().splitlines()]
    parts = [parts_of(molecule) for molecule in molecules if molecule and molecule.GetNumBonds()]
    rng = random.Random(0)
    items = [item_of(*parts[number % len(parts)], number // len(parts) % 8, rng) for number in range(count)]
    expgen.audit_dataset(items[:100])
    before = resource.getrusage(resource.RUSAGE_SELF)
    expgen.audit_dataset(items)
    after = resource.getrusage(resource.RUSAGE_SELF)
    megabytes = (after.ru_maxrss - before.ru_maxrss) / 1000
    print(
        f"{count:,} molecules: {after.ru_utime - before.ru_utime:.2f} CPU seconds in the process, "
        f"{after.ru_stime - before.ru_stime:.2f} in the kernel, and {megabytes:.0f} MB"
    )


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
