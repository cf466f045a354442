"""Molecules as SMILES, through RDKit.

An atom's type is its element, its charge and its number of hydrogens. A bond's type is its order, or aromatic.
"""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from expgen.dataset import Dataset
from expgen.formats import molecule_table
from expgen.formats.base import Export, Format, Parsed, Pieces, Reading, per_split
from expgen.formats.source import FormatError
from expgen.graphs.arcs import Arcs
from expgen.graphs.assembly import NO_TYPES, assembled, legend_of
from expgen.graphs.columns import Column
from expgen.graphs.graph import Graph, all_arcs
from expgen.graphs.legend import ATOM_ATTRIBUTES, BOND_ATTRIBUTES, Legend
from expgen.store.summary import shortened
from expgen.support.errors import ExpgenError

SKIPPED_LINES = "skipped lines"

_BEYOND_THE_TYPES = {"stereochemistry": r"[@/\\]", "isotopes": r"\[\d", "atom maps": r":\d+\]"}


@contextmanager
def _rdkit() -> Iterator[Any]:
    try:
        from rdkit import Chem, rdBase
    except ImportError:
        raise ExpgenError('SMILES needs the chem extra: run pip install ".[chem]" in expgen\'s folder') from None
    quiet = rdBase.BlockLogs()
    try:
        yield Chem
    finally:
        del quiet


def parse(data: bytes, reading: Reading) -> Parsed:
    table = molecule_table.read_table(data)
    targets = [molecule_table.heading_of(table, name) for name in reading.targets]
    unlabelled = set(molecule_table.unlabelled_rows(table, targets))
    rows, unreadable = [], []
    atoms: list[tuple[str, int, int]] = []
    bonds: list[tuple[int, int, Any]] = []
    sizes = []
    with _rdkit() as chem:
        for row, smiles in enumerate(table.smiles):
            molecule = None if len(smiles.split()) != 1 else chem.MolFromSmiles(smiles)
            if molecule is None:
                unreadable.append(row)
            elif row not in unlabelled:
                rows.append(row)
                sizes.append((molecule.GetNumAtoms(), molecule.GetNumBonds()))
                for atom in map(molecule.GetAtomWithIdx, range(sizes[-1][0])):  # several times as quick as GetAtoms
                    atoms.append((atom.GetSymbol(), atom.GetFormalCharge(), atom.GetTotalNumHs()))
                for bond in map(molecule.GetBondWithIdx, range(sizes[-1][1])):
                    bonds.append((bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), bond.GetBondType()))
    if not rows:
        raise FormatError("none of its lines has a molecule that RDKit can read" + " and a label" * bool(unlabelled))

    colours, atom_types = Column.of_values(atoms).as_types(ATOM_ATTRIBUTES)
    orders = Column.of_values([order for *_, order in bonds])
    types, bond_types = orders._replace(palette=[str(name).lower() for name in orders.palette]).as_types(
        BOND_ATTRIBUTES
    )
    if "bond" in reading.keep.drop:
        types, bond_types = np.zeros_like(types), NO_TYPES
    num_nodes, num_bonds = np.array(sizes).T
    ends = np.array([bond[:2] for bond in bonds], np.int64).reshape(-1, 2)
    graphs = assembled(num_nodes, colours, Arcs(num_bonds, np.column_stack([ends, types])), undirected=True)

    left_out = [f"column {name}" for name in table.columns if name not in targets]
    text = " ".join(table.smiles[row] for row in rows)
    left_out += [name for name, pattern in _BEYOND_THE_TYPES.items() if re.search(pattern, text)]
    for skipped, cause in ((unreadable, "RDKit cannot read"), (sorted(unlabelled - set(unreadable)), "have no label")):
        if skipped:
            lines = shortened([f"line {table.lines[row]}" for row in skipped])
            left_out.append(f"{SKIPPED_LINES} ({lines}, which {cause})")
    labels = molecule_table.labels_of(table, targets, rows)
    origins = [f"line {table.lines[row]}" for row in rows]
    return Parsed(graphs, left_out, legend_of(graphs, atom_types, bond_types), labels, origins=origins)


def write(data: Dataset, export: Export) -> Pieces:
    target = data.target
    if target.legend.nodes.attributes != ATOM_ATTRIBUTES or target.legend.edges.attributes != BOND_ATTRIBUTES:
        raise ExpgenError(f"--format smiles holds molecules, and the types of {data.name} are not those of SMILES")
    if target.arrays and target.per != "graph":
        raise ExpgenError(f"--format smiles cannot hold labels of {target.per}s, since SMILES renumbers the atoms")
    export.advice = "Each split is a CSV file, with the molecules in the column smiles."
    with _rdkit() as chem:
        for stem, size, graphs in per_split(data, export):
            file = io.StringIO()
            table = csv.writer(file, lineterminator="\n")
            if size:
                table.writerow(["smiles", *(target.values or ["y"] * len(target.arrays))])
            labels = target.labels(graphs).reshape(len(graphs), -1).tolist() if target.arrays else [[]] * len(graphs)
            for graph, own in zip(graphs, labels, strict=True):
                table.writerow([_smiles(chem, graph, target.legend, stem), *own])
            yield f"{stem}.csv", file.getvalue().encode()


def _smiles(chem: Any, graph: Graph, legend: Legend, stem: str) -> str:
    molecule = chem.RWMol()
    for element, charge, hydrogens in map(legend.nodes.value, graph.colours.tolist()):
        atom = chem.Atom(0 if element == "*" else element)
        atom.SetFormalCharge(charge)
        atom.SetNumExplicitHs(hydrogens)
        atom.SetNoImplicit(True)
        molecule.AddAtom(atom)
    is_metal = (
        [atom.Match(chem.AtomFromSmarts(_METAL)) for atom in molecule.GetAtoms()]
        if "dative" in legend.edges.names
        else []
    )
    for one, other, kind in all_arcs(graph).tolist():
        order = legend.edges.value(kind)
        # A dative bond points to the metal.
        if (is_metal[one], one) < (is_metal[other], other) if order == "dative" else one < other:
            molecule.AddBond(one, other, chem.BondType.names[order.upper()])
    if chem.SanitizeMol(molecule, catchErrors=True) or chem.MolFromSmiles(chem.MolToSmiles(molecule)) is None:
        raise ExpgenError(f"RDKit does not accept a graph of {stem} as a molecule: use --format tu")
    return str(chem.MolToSmiles(molecule))


_METAL = "[!#1!#2!#5!#6!#7!#8!#9!#10!#14!#15!#16!#17!#18!#33!#34!#35!#36!#52!#53!#54!#85!#86]"

FORMAT = Format(
    "smiles",
    "SMILES",
    (".smi", ".smiles"),
    parse,
    molecule_table.has_smiles_column,
    options=("--target",),
    write=write,
    holds_arcs=True,
)
