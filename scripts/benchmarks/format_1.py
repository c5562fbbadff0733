"""Rewrite a model of the default recipe as format 1 had it, for timing its migration.

python format_1.py MODEL
"""

import sys

from eigenfaces.storage.encoding import Tables
from eigenfaces.storage.manifest import pick

with Tables.of(sys.argv[1], write=True) as tables:
    node = tables.read()
    tables.write(
        pick(node["space"], "recipe extractor subspace metric mean_face")
        | pick(node["gallery"], "codes fitted enrolled")
        | {"faces": pick(node["gallery"], "people sources digests pixels")}
    )
    tables.connection.execute("PRAGMA user_version = 1")
