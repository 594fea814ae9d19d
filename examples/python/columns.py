"""A component on toolcell's own interface, so it declares its access and its path argument.

componentize-py --wit-path ../../wit/tool.wit --world tool componentize columns -o columns.wasm
"""

import csv
import encodings.utf_8_sig  # Only what is imported at build time is in the component.
import json

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports.tools import Access, Content_Text, Reply, Tool

SCHEMA = {
    "type": "object",
    "properties": {
        "path": {"type": "string", "description": "A CSV file with a header row."},
        "column": {"type": "string", "description": "The column's heading."},
    },
    "required": ["path", "column"],
}


def sum_column(path: str, column: str) -> float:
    with open(path, newline="", encoding="utf-8-sig") as file:
        return sum(float(row[column]) for row in csv.DictReader(file))


class Tools(exports.Tools):
    def list_tools(self) -> list[Tool]:
        return [
            Tool(
                name="sum_column",
                description="Adds up one column of a CSV file.",
                input_schema=json.dumps(SCHEMA),
                output_schema=None,
                access=Access.READ,
                paths=["path"],
                command_lines=[],
            )
        ]

    def call_tool(self, name: str, arguments: str) -> Reply:
        try:
            total = sum_column(**json.loads(arguments))
        except KeyError as heading:
            raise Err(f"there is no column {heading}")
        except (OSError, TypeError, ValueError) as error:
            raise Err(str(error))
        return Reply(content=[Content_Text(str(total))], structured=None)
