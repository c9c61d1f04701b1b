from typing import Any

from fairreport.analysis.audit import analyse
from fairreport.settings import resolve


def audit(data: Any = None, *, config: Any = None, **settings: Any) -> Any:
    from fairreport.inputs import read

    resolved = resolve(config, settings)
    return analyse(read(resolved.data if data is None else data, resolved), resolved)
