"""Metadata in MLCommons' Croissant format, version 1.0."""

import datetime

from expgen.publishing import datasheet
from expgen.publishing.publication import Publication, hub_name
from expgen.store.manifest import Json
from expgen.store.parquet import LINKS_COLUMN, TYPES_COLUMN
from expgen.store.upload import SplitFile

_CROISSANT_TERMS = (
    "citeAs column equivalentProperty extract field fileObject fileProperty fileSet format includes isLiveDataset "
    "jsonPath key md5 parentField path recordSet references regex repeated replace samplingRate "
    "separator source subField transform"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _CROISSANT_TERMS.split()},
}


def croissant(publication: Publication) -> Json:
    files = [
        {
            "@type": "cr:FileObject",
            "@id": entry.file,
            "name": entry.file,
            "contentUrl": entry.file,
            "encodingFormat": "application/x-parquet",
            "sha256": entry.sha256,
        }
        for entry in publication.files
    ]
    attribution = publication.attribution
    creators = [{"@type": "sc:Person", "name": name} for name in attribution.creators]
    given = {"license": attribution.licence_address, "url": attribution.url, "creator": creators}
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": ["http://mlcommons.org/croissant/1.0", "http://mlcommons.org/croissant/RAI/1.0"],
        "name": publication.name,
        "description": publication.about.task,
        "version": "1.0.0",
        "datePublished": datetime.date.today().isoformat(),
        **{field: value for field, value in given.items() if value},
        "citeAs": publication.additions.citation or "; ".join(publication.credits),
        **{
            f"rai:{field}": " ".join(sentences)
            for field, sentences in _responsible_use(publication).items()
            if sentences
        },
        "distribution": files,
        "recordSet": [_record_set(entry, publication.columns(entry)) for entry in publication.files],
    }


def _responsible_use(publication: Publication) -> dict[str, list[str]]:
    return {
        "dataCollection": datasheet.origin(publication) + datasheet.reproduction(publication),
        "dataAnnotationProtocol": list(map(str.strip, datasheet.certified(publication)))
        + datasheet.not_checked_again(publication),
        "dataUseCases": datasheet.uses(publication),
        "dataLimitations": datasheet.limits(publication),
    }


def _record_set(entry: SplitFile, columns: dict[str, str]) -> Json:
    name = hub_name(entry.split)
    lists = {
        "edge_index",
        TYPES_COLUMN,
        "node_type",
        LINKS_COLUMN,
        *entry.arrays["node"],
        *entry.arrays.get("link", ()),
    }
    kinds = {"id": "sc:Text"} | dict.fromkeys(entry.arrays.get("real", ()), "sc:Float")
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{name}/{column}",
            "name": column,
            "description": meaning,
            "dataType": kinds.get(column, "sc:Integer"),
            "source": {"fileObject": {"@id": entry.file}, "extract": {"column": column}},
            **({"repeated": True} if column in lists else {}),
        }
        for column, meaning in columns.items()
    ]
    return {"@type": "cr:RecordSet", "@id": name, "name": name, "key": {"@id": f"{name}/id"}, "field": fields}
