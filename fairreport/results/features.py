"""What the `--feature` columns show: the shadow model, proxies and subgroups."""

from fairreport.settings.base import Frozen


class ShadowModel(Frozen):
    pass


class Proxies(Frozen):
    pass


class SubgroupSearch(Frozen):
    pass
