"""A site's own records of its connections and machines, each file recognised by its content."""

from collections.abc import Sequence

from zcap._catalog.activity import Activity
from zcap._discovery import records as r
from zcap._errors import InputError
from zcap._readers.activity import describe
from zcap._readers.activity.rmf import read_rmf
from zcap._readers.activity.smf import read_smf
from zcap._readers.formats import WrongFileError, read_as
from zcap._readers.source import Progress, Source, open_source
from zcap._readers.usage.cpu_records import CpuReader
from zcap._readers.usage.machines import MachineText
from zcap._readers.usage.mq import MqReader
from zcap._readers.usage.zert import ZertReader

_ACCEPTED = (
    "give an SMF dump (examples/discover/smf-dump.jcl makes one), an RMF report, the output of "
    "D M=CPU, /proc/sysinfo or a web server's log"
)


def read_usage(
    paths: Sequence[str],
    records: r.Records,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Activity:
    """Read every file, once. One that gives nothing says in `holds` what it has instead."""
    if not paths:
        raise InputError(f"No file is named; {_ACCEPTED}.")
    activity = Activity()
    for path in paths:
        before = records.additions, len(activity.cards)
        with open_source(path, encoding, progress) as source:
            activity.files.append(file := source.file)
            try:
                read_as("discovery", source, activity, records, otherwise=_read_card_reports)
            except WrongFileError as error:
                file.holds = str(error.kind)
            if (records.additions, len(activity.cards)) != before:
                file.holds = ""
            elif file.kinds:
                file.holds = f"{' and '.join(file.kinds)} with no figure that a site needs"
            else:
                file.holds = file.holds or describe(source, _ACCEPTED)
    return activity


def read_dump(source: Source, activity: Activity, records: r.Records) -> None:
    """Read zERT's, MQ's and RMF's records in one pass."""
    place = source.file, len(activity.files) - 1, records
    zert, channels, cpu = ZertReader(*place), MqReader(*place), CpuReader(*place)
    wanted = f"119-11, 119-12, 116-10, 70-1 or 70-2; {_ACCEPTED}"
    read_smf(source, activity, [zert.read, channels.read, cpu.read], wanted)
    zert.close()
    cpu.close()


def read_reports(source: Source, activity: Activity, records: r.Records) -> None:
    """Read RMF's crypto and CPU reports and the console's displays, which one text may mix."""
    machines = MachineText(source.file, len(activity.files) - 1, records)
    read_rmf(source, activity, [machines.read])
    machines.close()


def _read_card_reports(source: Source, activity: Activity, records: r.Records) -> None:
    """Read whatever else `zcap analyze` does. Reports may come after any amount of other text."""

    def any_text(source: Source, activity: Activity) -> None:
        if source.start:
            read_reports(source, activity, records)

    read_as("activity", source, activity, otherwise=any_text)
