"""What a site's table holds beside its workloads: totals, hidden sheets, n/a and control codes."""

import openpyxl
import pytest

import zcap
from zcap._readers.site import read_site

TWO = "Name,Workload,Rate\nweb,tls,10000\napi,tls,20k\n"


@pytest.fixture
def site(tmp_path):
    def written(text, name="site.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return written


@pytest.mark.parametrize(
    "row",
    ["Total,tls,30000", "Grand total:,tls,25000", ",Total,30000", "Summe,,1", "PROD Total,tls,30k"],
)
def test_a_total_is_never_sized(site, row):
    file = read_site(site(f"{TWO}{row}\n"))
    assert ([w.values["name"] for w in file.workloads], file.mistakes) == (["web", "api"], [])


def test_a_name_with_the_word_total_is_a_workload(site):
    assert len(read_site(site(f"{TWO}Total Rewards,tls,500\n")).workloads) == 3


@pytest.mark.parametrize("row", ["Total,tls,45000", "Total Rewards,tls,20000"])
def test_a_row_that_could_be_either_is_refused(site, row):
    with pytest.raises(zcap.InputError, match="row 4 could be a total or a workload"):
        zcap.plan(site(f"{TWO}{row}\n"))


@pytest.mark.parametrize(
    ("count", "held"),
    [(1, "partner 0, tls, 9000"), (5000, "; ".join(f"partner {n}, tls, 9000" for n in range(3)))],
)
def test_a_hidden_sheet_of_workloads_is_named_and_left_out(tmp_path, count, held):
    book = openpyxl.Workbook()
    batch, lists = book.create_sheet("Batch"), book.create_sheet("Lists")
    for sheet in (book.active, batch):
        sheet.append(["Name", "Workload", "Rate"])
    book.active.append(["web", "tls", 1000])
    for number in range(count):
        batch.append([f"partner {number}", "tls", 9000])
    lists.append(["tls", 2048])
    batch.sheet_state = lists.sheet_state = "hidden"
    book.save(tmp_path / "site.xlsx")
    file = read_site(tmp_path / "site.xlsx")
    assert [workload.place for workload in file.workloads] == ["workload 'web' (row 2)"]
    more = "; and more" * (count > 3)
    assert file.unread_sheets == [f"Batch (it is hidden, and holds {held}{more})"]


@pytest.mark.parametrize("cell", ["n/a", "N/A", "NA", "null"])
def test_a_current_load_that_is_not_known_is_not_none(site, cell):
    with pytest.raises(zcap.InputError, match=f"row 2.*current_msu: '{cell}' is not a figure"):
        zcap.plan(site(f"Name,Workload,Rate,Current MSU\nweb,tls,100,{cell}\n"))


@pytest.mark.parametrize("form", ["table", "csv", "markdown", "json"])
@pytest.mark.parametrize("more", ["", "bytes = '4K'\n", "key_bits = 5\n", '"\\u001b[2J" = 1\n'])
def test_no_control_code_reaches_the_terminal(cli, site, form, more):
    name = "\\u001b[2J\\u009b31m\\u0007\\u202eweb"
    text = f'{more}[[workloads]]\nname = "{name}"\nworkload = "tls"\nrate = "12.2500"\n'
    run = cli("plan", site(text, "\x1b[31m.toml"), "--format", form)
    assert run.out or run.err
    assert (run.out + run.err).replace("\n", "").isprintable()


def test_a_series_whose_name_starts_with_a_digit_is_no_figure(site):
    (workload,) = read_site(site("Name;Workload;Rate\nweb;tls;03.csv#web\n")).workloads
    assert workload.values["rate"] == "03.csv#web"
