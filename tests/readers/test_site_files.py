"""Reading site files: mistakes, spreadsheet habits, and options from the command line."""

import datetime
import re
import shutil

import openpyxl
import pytest
from places import EXAMPLES
from sheets import workbook as write_workbook

import zcap

WEB = '[[workloads]]\nname = "web"\nworkload = "tls"\nrate = 15000\n'
TWO = '[[machines]]\nname = "A"\n[[machines]]\nname = "B"\n'


@pytest.fixture
def write(tmp_path):
    def written(text, name="site.toml", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding=encoding)
        return tmp_path / name

    return written


def test_every_mistake_is_reported_at_once_with_its_workload_and_key(cli, write):
    text = """
        target_utilisation = "70%"
        [[workloads]]
        name = "web"
        workload = "tls"
        rat = 100
        key_bits = 1234
        [[workloads]]
        name = "api"
        workload = "tsl"
        rate = "fast"
        growth = 20
        [[workloads]]
        name = "mq"
        workload = "mq-ams"
        protocol = "1.3"
        rate = 5
        replaces = "wbe"
        baseline = "absent.txt"
    """
    run = cli("plan", write(text))
    assert (run.status, run.out) == (2, "")
    first, *lines = run.err.splitlines()
    starts = [
        "target_utilisation is not a key; did you mean target_utilization?",
        "workload 'web': rat is not a key; did you mean rate?",
        "workload 'web': key_bits 1234",
        "workload 'api': workload: 'tsl'",
        "workload 'api': rate: 'fast'",
        "workload 'api': growth: '20' needs a percent sign",
        "workload 'mq': protocol belongs to workload tls",
        "workload 'mq': replaces: no workload is 'wbe'; did you mean web",
        "workload 'mq': baseline: ",
    ]
    assert first.endswith("has 9 mistakes:")
    assert all(any(line.startswith(f"- {start}") for line in lines) for start in starts)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "there is no workload"),
        (WEB.replace("15000", "15.000"), "rate: '15.000' could be 15 or 15000"),
        ("current_msu = 1.200\n" + WEB, "current_msu: '1.200' could be 1.2 or 1200"),
        ("format_version = 2\nnovel = 1\n" + WEB, "reads up to 1; upgrade zcap"),
        ("target_utilization = 70%\n" + WEB, "line 1"),
        ('baseline = "C:\\Users\\rmf.txt"\n' + WEB, "with / in place of"),
        (WEB.replace("workloads", "workload"), "write [[workloads]]"),
        (WEB + "[failure]\nstorm = true\n", "[failure] is not a table"),
        (WEB + WEB.replace("web", "WEB"), "name 'WEB' is used twice"),
        (WEB.replace('name = "web"\n', ""), "workload 1: name is missing"),
        (WEB + "key-bits = 2048\nkey_bits = 4096\n", "key_bits is given twice"),
        (WEB + 'replaces = "web"\n', "is a replacement itself"),
        (WEB + "growth = 1\n", "needs a percent sign"),
        (WEB + "storm_rate = 10\n", "storm_rate is below rate"),
        ('start = "03/04/27"\n' + WEB, "is not a month"),
        ("cps = 500\n" + WEB, "give at most 190"),
        (TWO + WEB, "workload 'web': cpc is missing; give A or B"),
        (TWO + WEB + 'cpc = "C"\n', "cpc 'C' is not a machine"),
        (TWO + "rate = 5\n" + WEB + 'cpc = "A"\n', "machine 'B': rate is not a key of a machine"),
        (TWO + 'failover_to = "B"\n' + WEB + 'cpc = "A"\n', "no other machine is 'B'"),
        (
            'machine = "z15"\n' + WEB + WEB.replace("web", "api") + 'machine = "z16"\n',
            "workload 'api': machine is z16 here but z15 in the top of the file",
        ),
    ],
)
def test_a_mistake_in_toml_is_one_sentence(cli, write, text, says):
    run = cli("plan", write(text))
    assert run.status == 2 and says in run.err and run.err.count("\n") == 1


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("name,workload,rate,resumtion\nweb,tls,5,\n", "did you mean resumption?"),
        ("name,workload,rte\na,tls,5\nb,tls,6\n", "did you mean rate?"),
        ("name,workload,rate\nweb,tls,\n", "workload 'web' (row 2): rate is missing"),
        ("name;workload;rate\nweb;tls;15.250\n", "could be 15.250 or 15250"),
        ("workload,rate,growth\ntls,15,000\n", "15,000 may be one number"),
        ("workload,rate,current_msu\ntls,5,#N/A\n", "current_msu: '#N/A' is not a number"),
        ("machin,z16\nworkload,rate\ntls,5\n", "row 1: machin is not a key; did you mean machine?"),
        ("Target,70\nworkload,rate\ntls,5\n", "row 1: target_utilization: '70' needs a percent"),
        ("workload,rate,fips\nmq-ams,5,Yes\n", "fips belongs to workload tls"),
        ("workload,rate,Growth (%)\ntls,5,0.5\n", "a percentage or a fraction"),
        ("workload,rate,current_msu\ntls,5,100\ntls,5,200\n", "200 here but 100 in row 2"),
        ("workload,rate,cpc\ntls,5,EAST\ntls,5,EAST.\n", "'EAST.' is almost 'EAST'"),
        ("workload,rate,cpc,failover_to\ntls,5,A,B\n", "a row that gives its cpc and no workload"),
    ],
)
def test_a_mistake_in_a_table_is_one_sentence(cli, write, text, says):
    run = cli("plan", write(text, "site.csv"))
    assert run.status == 2 and says in run.err and run.err.count("\n") == 1


def assert_read_as_meant(plan):
    web, mq = sorted(plan.workloads, key=lambda workload: workload.name, reverse=True)
    assert (web.workload, web.rate, web.growth) == ("tls", 15_000, 0.125)
    assert (mq.workload, mq.rate, mq.growth) == ("mq-ams", 1_500.5, 0)
    assert web.inputs["client_auth"] and plan.machines[0].plan.inputs["target_utilization"] == 0.6


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (
            "Crypto plan,,,,,\n\nName,Workload,Rate,Growth,Client auth,Target utilization\n"
            "web,TLS,15 000,12.5%,Yes,60%\nmq,MQ AMS,1500.5,,,\n,,,,,\nTotal,,16500.5,,,\n",
            "utf-8-sig",
        ),
        (
            "Name;Type;Rate (/s);Growth (%);client-auth;Target;Comment\n"
            "web;tls;15.000;12,5;x;0,6;f\u00fcr alle\nmq;AMS;1.500,5;0;-;0,6;\n",
            "cp1252",
        ),
        (
            "\tname\tworkload\trate\tgrowth\tclient_auth\ttarget_utilization\n"
            "0\tweb\ttls\t15k\t12.5%/year\tTRUE\t60 %\n1\tmq\tmq-ams\t1,500.5\tn/a\t\t\n",
            "utf-16",
        ),
    ],
)
def test_spreadsheet_habits_read_as_meant(write, text, encoding):
    assert_read_as_meant(zcap.plan(write(text, "site.csv", encoding)))


def test_a_workbook_with_typed_cells_and_a_sheet_of_machines(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["Crypto plan"])
    sheet.append(["Name", "CPC", "Workload", "Rate", "Growth", "Client auth", "Start"])
    sheet.append(["web", "PROD", "TLS", 15000, 0.125, True, datetime.date(2027, 3, 1)])
    sheet.append(["mq", "prod", "MQ-AMS", 1500.5])
    sheet["E3"].number_format = "0.0%"
    machines = book.create_sheet("Machines")
    machines.append(["CPC", "Machine", "Failover to", "Target utilization"])
    machines.append(["PROD", "z16", "DR", 0.6])
    machines.append(["DR", "z15"])
    book.save(tmp_path / "site.xlsx")
    plan = zcap.plan(tmp_path / "site.xlsx")
    assert_read_as_meant(plan)
    assert plan.start == "2027-03"
    assert [(o.cpc, o.machine, o.failover_to) for o in plan.orders] == [
        ("PROD", "z16", "DR"),
        ("DR", "z15", None),
    ]


ROWS = [["Name", "Workload", "Rate"], ["web", "TLS", 15000]]
SETTINGS = [["Machine:", "z16"], ["Current MSU", 900, "from RMF"], ["Growth (%)", 20]]


def workbook(path, **sheets):
    write_workbook(path / "site.xlsx", **sheets)
    return path / "site.xlsx"


def test_settings_above_the_header_or_on_a_sheet_are_the_top(write, tmp_path):
    def settings(path, **options):
        plan = zcap.plan(path, **options)
        return plan.inputs["machine"], plan.inputs["current_msu"], plan.workloads[0].growth

    titles = "Baseline: the March peak\nVersion;2\nMachine: z16\nCurrent MSU;900\nGrowth;20%\n"
    text = write(f"{titles}\nName;Workload;Rate\nweb;TLS;15000\n", "site.csv")
    assert settings(text) == ("z16", 900, 0.2)
    assert settings(text, machine="z17") == ("z17", 900, 0.2)
    assert settings(workbook(tmp_path, Plan=[["Web plan"], *SETTINGS, *ROWS])) == ("z16", 900, 0.2)
    apart = workbook(tmp_path, Settings=[["Key", "Value"], *SETTINGS], Work=ROWS)
    assert settings(apart) == ("z16", 900, 0.2)


def test_figures_on_another_sheet_are_never_passed_over(tmp_path):
    with pytest.raises(zcap.InputError, match="sheet Top, row 4: peak_load is not a key"):
        zcap.plan(workbook(tmp_path, Top=[*SETTINGS, ["Peak load", 5]], Work=ROWS))
    more, about = [["App", "Per second"], ["api", 900]], [["Title", "Web"], ["Written", 2026]]
    plan = zcap.plan(workbook(tmp_path, Work=ROWS, More=more, About=about))
    (message,) = (warning.message for warning in plan.warnings)
    assert "More (no title in it is a key)" in message


def test_no_and_zero_may_be_filled_down_a_column(write):
    text = "name,workload,rate,fips,resumption\nweb,tls,5,Yes,50%\nmq,mq-ams,5,No,0%\n"
    inputs = {w.name: w.inputs for w in zcap.plan(write(text, "site.csv")).workloads}
    assert inputs["web"]["fips"] and "fips" not in inputs["mq"]


def test_a_total_needs_no_saved_result(tmp_path):
    assert zcap.plan(workbook(tmp_path, Work=[*ROWS, ["Total", None, "=SUM(C2)"]])).rate == 15_000


def test_the_top_applies_to_the_workloads_that_take_it(write):
    mq = '[[workloads]]\nname = "mq"\nworkload = "mq-ams"\nrate = 5\nkey_bits = 3072\n'
    plan = zcap.plan(write('Key-Bits = 4096\nprotocol = 1.3\nbytes = "4K"\n' + WEB + mq))
    web, mq = plan.workloads
    assert (web.inputs["key_bits"], web.inputs["protocol"]) == (4096, "1.3")
    assert mq.inputs["key_bits"] == 3072
    assert plan.warnings[0].message.startswith("bytes has no effect")


def test_a_flag_is_a_change_to_every_workload(cli, write):
    path = write("spares = 2\n" + WEB + WEB.replace("web", "api") + "key_bits = 2048\n")
    result = cli("plan", path, "--spares", 0, "--key-bits", 4096, "--format", "json").json
    assert result["cards"]["accelerator"]["spare"] == 0
    assert [w["inputs"]["key_bits"] for w in result["workloads"]] == [4096, 4096]
    assert [each.rate for each in zcap.plan(path, rate=5).workloads] == [5, 5]
    assert "--policy has no effect" in cli("plan", path, "--policy", "privacy").err
    table = write("workload,rate,machine\ntls,5,z15\n", "site.csv")
    assert zcap.plan(table, machine="z17").orders[0].machine == "z17"
    assert len(zcap.plan(table, years=5, growth="5%").growth) == 6


def test_paths_are_relative_to_the_file_and_safe_from_output(cli, write, tmp_path):
    (tmp_path / "rmf").mkdir()
    report = shutil.copy(EXAMPLES / "rmf-report.txt", tmp_path / "rmf" / "day.txt")
    path = write("baseline = 'rmf\\day.txt'\ncpc = 'PROD'\n" + WEB)
    plan = zcap.plan(path)
    assert plan.cards.accelerator.installed == 2
    run = cli("plan", path, "--output", report)
    assert run.status == 2 and "also an input" in run.err


def test_a_baseline_that_machines_share_must_name_each(write):
    top = f"baseline = '{EXAMPLES / 'rmf-report.txt'}'\n"
    machines = '[[machines]]\nname = "A"\ncpc = "PRD1"\n[[machines]]\nname = "B"\n'
    with pytest.raises(zcap.InputError, match=r"^\S+ machine 'B': baseline: "):
        zcap.plan(write(top + machines + WEB + 'cpc = "A"\n'))


def test_a_machine_left_at_the_default_is_remarked_on(write):
    plan = zcap.plan(write("workload,rate,cpc,machine\ntls,5,EAST,z17\ntls,5,ESAT,\n", "site.csv"))
    assert plan.guesses == ["ESAT: No machine is named for it, so it is a z15."]


def test_the_example_plans_as_written_and_with_every_key_switched_on(cli, write, tmp_path):
    text = cli("plan", "--example").out
    assert cli("plan", write(text)).status == 0
    shutil.copy(EXAMPLES / "rmf-report.txt", tmp_path / "rmf.txt")
    plan = zcap.plan(write(re.sub(r"^# (?=\w+ = )", "", text, flags=re.MULTILINE)))
    assert (plan.start, plan.cp.given, plan.cards.accelerator.installed) == ("2027-01", 8, 2)


def test_names_stay_text(cli, write):
    path = write(WEB.replace("web", "=1+1 <b>"))
    assert "'=1+1 <b>" in cli("plan", path, "--format", "csv").out
    assert "<b>" not in cli("plan", path, "--format", "markdown").out


def test_a_comma_between_semicolons_could_be_decimal(cli, tmp_path):
    path = tmp_path / "site.csv"
    path.write_text("name;workload;rate\nweb;tls;7,500\n", encoding="utf-8")
    run = cli("plan", path)
    assert (run.status, "could be 7500 or 7.500" in run.err) == (2, True)


@pytest.mark.parametrize("name", ["# of logons", "#web"])
def test_a_workload_that_looks_like_a_comment_is_never_dropped(cli, tmp_path, name):
    path = tmp_path / "site.csv"
    path.write_text(f"name,workload,rate\napi,tls,1000\n{name},tls,30000\n", encoding="utf-8")
    assert f"row 3: {name!r} could be a name" in cli("plan", path).err
    path.write_text("name,workload,rate\napi,tls,1000\n# peak, in May\n", encoding="utf-8")
    assert cli("plan", path).status == 0


@pytest.mark.parametrize(
    ("extension", "words"), [("xlsx", "zcap wrote"), ("csv", "zcap wrote"), ("json", "zcap wrote")]
)
def test_a_plan_given_back_as_a_site_gets_one_sentence(cli, tmp_path, extension, words):
    path = tmp_path / f"plan.{extension}"
    cli("plan", "--workload", "tls", "--rate", "100", "--output", path)
    run = cli("plan", path)
    assert (run.status, run.err.count("\n"), words in run.err) == (2, 1, True)
