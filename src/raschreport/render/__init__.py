"""Turn a document into files."""

from raschreport.render.files import atomic, check_writable_file
from raschreport.render.folder import EXPORT_FILE_TYPES, check_folder, export
from raschreport.render.formats import check_outputs, file_types, render
from raschreport.render.images import Images

__all__ = [
    "EXPORT_FILE_TYPES",
    "Images",
    "atomic",
    "check_folder",
    "check_outputs",
    "check_writable_file",
    "export",
    "file_types",
    "render",
]
