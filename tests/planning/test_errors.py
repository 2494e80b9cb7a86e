"""Bad options get exit 2 and one line that names the option and what would work."""

import pytest

import zcap

TLS = "--workload tls --rate 100"
AMS = "--workload mq-ams --rate 100"
OPERATION = "--workload operation --rate 100"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        *(
            (f"--workload tls --rate {rate}", "--rate")
            for rate in ("-5", "0", "nan", "inf", "1e999", "1e300", "ten", "5/week")
        ),
        ("--workload tls --rate 15.000", "could be 15 or 15000"),
        (f"{TLS} --current-msu 1.200", "could be 1.2 or 1200"),
        ("--workload tls", "--rate is missing"),
        ("tls --rate 100", "write --workload tls"),
        (f"{TLS} --format xlsx", "use --output"),
        ("--rate 100", "--workload is missing"),
        ("--workload tsl --rate 100", "tls"),
        (f"{TLS} --machine z61", "z16"),
        (f"{TLS} --card-mode acelerator", "did you mean accelerator"),
        (f"{TLS} --resumtion 5%", "--resumption"),
        (f"{TLS} --format jsn", "did you mean json"),
        (f"{TLS} --policy privacy", "--policy belongs to --workload mq-ams"),
        (f"{AMS} --fips", "--fips belongs to --workload tls"),
        (f"{TLS} --protocol 1.3 --key-exchange rsa", "does not exist in TLS 1.3; use ecdhe"),
        (f"{TLS} --protocol 1.3 --cipher C030", "means --protocol 1.2"),
        (f"{TLS} --key-bits 8192", "use 1024, 2048, 3072 or 4096"),
        (f"{TLS} --key-type ecc --key-bits 2048", "use 256, 384 or 521"),
        (f"{TLS} --key-type ecc --key-exchange rsa", "needs an RSA certificate"),
        (
            f"{TLS} --machine z13",
            "older than any machine that zcap has data for. The nearest is z14",
        ),
        (f"{TLS} --machine 2965-F03", "The nearest is z14-zr1"),
        (f"{TLS} --machine 3931-712 --cps 10", "--cps 10 is not the 12 of the model"),
        (f"{TLS} --machine 3931-712 --capacity 5xx", "is not that of --machine 3931-712"),
        (f"{TLS} --machine 3932-T07", "its models 3932-A01 to 3932-Z06"),
        (f"{TLS} --capacity 9xx", "its levels are 4xx to 7xx"),
        (f"{TLS} --curve x25519mlkem768", "exists in TLS 1.3 only"),
        (f"{TLS} --engine ziip --platform linux", "cannot run Linux"),
        (f"{TLS} --engine ziip --current-msu 100", "zIIPs have no MSU"),
        ("--workload mq-channel --rate 5 --key-reset 1M", "does not apply under TLS 1.3"),
        ("--workload mq-channel --rate 5 --cipher ANY_TLS12_OR_HIGHER", "SSLCIPH"),
        ("--workload mq-channel --rate 5 --ends 3", "1 or 2 ends"),
        ("--workload mq-channel --rate 5 --engine ziip", "use cp"),
        ("--workload dataset --rate 5", "takes --bytes-per-sec in place of --rate"),
        ("--workload dataset --bytes-per-sec 1GB/s --card-mode accelerator", "use coprocessor"),
        (f"{TLS} --machine z9 --resumption 50%", "--resumption has no data on z9"),
        (f"{TLS} --machine z9 --platform zos", "use linux"),
        (f"{TLS} --engine ifl", "cannot run z/OS"),
        (f"{TLS} --platform linux --current-msu 100", "IFLs have no MSU"),
        (f"{TLS} --no-poll-thread", "Linux setting"),
        (f"{TLS} --key-mode secure --card-mode accelerator", "use --card-mode coprocessor"),
        (f"{TLS} --target-utilization 70", "write 70% or 0.7"),
        (f"{TLS} --target-utilization 0", "--target-utilization"),
        (f"{TLS} --resumption 120%", "0% to 100%"),
        (f"{TLS} --cps 191", "at most 190"),
        (f"{TLS} --spares 1.5", "whole number"),
        (f"{TLS} --concurrency 0", "unlimited"),
        (f"{TLS} --profile absent.json", "absent.json"),
        (f"{TLS} --output plan.doc", "use .txt"),
        (f"{AMS} --key-type ecc", "cannot encrypt"),
        (f"{AMS} --key-reuse 32", "makes a new key for every message"),
        (f"{AMS} --policy integrity --key-reuse 32", "has no key"),
        (f"{AMS} --message-size 101M", "MQ's limit"),
        (f"{AMS} --platform linux", "use zos"),
        (OPERATION, "--operation is missing"),
        (f"{OPERATION} --operation aes-265-gcm", "did you mean aes-256-gcm"),
        (f"{OPERATION} --operation aes-256-gcm", "--bytes is missing"),
        (f"{OPERATION} --operation pin-translate --bytes 8", "has no length"),
        (
            f"{OPERATION} --operation aes-256-gcm --bytes 1K --key-mode secure",
            "use clear or protected",
        ),
        (f"{OPERATION} --operation dilithium-sign --card-mode accelerator", "use auto or ep11"),
        (f"{OPERATION} --operation sha-512 --bytes 1K --decipher", "--decipher has no figure"),
        (f"{OPERATION} --operation sha-512 --bytes 1K --bytes-per-sec 1G", "only one"),
        (f"{OPERATION} --operation sha-512 --bytes 1K --bytes-per-sec 10Gb/s", "bits or bytes"),
    ],
)
def test_refused(cli, arguments, words):
    run = cli("plan", *arguments.split())
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert words in run.err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"rate": float("nan")}, "^rate: "),
        ({"rate": True}, "^rate: "),
        ({"rate": [1, 2]}, "^rate: "),
        ({"rate": 1, "key_bits": 999}, "^key_bits 999"),
        ({"rate": 1, "keybits": 2048}, "did you mean key_bits"),
    ],
)
def test_python_errors_spell_options_as_arguments(options, words):
    with pytest.raises(zcap.InputError, match=words):
        zcap.plan("tls", **options)


@pytest.mark.parametrize("rate", ["15k", "15,000", "15 000", "54M/h", "900k/min", 1.5e4])
def test_rates_as_people_write_them(rate):
    assert zcap.plan("TLS", rate=rate).rate == 15_000


def test_a_site_file_gets_every_conflict_of_one_workload(cli, tmp_path):
    path = tmp_path / "site.csv"
    path.write_text(
        "name,workload,rate,key_reuse,key_bits,fips\nhub,mq-ams,10,32,999,yes\n", "utf-8"
    )
    run = cli("plan", path)
    assert run.status == 2
    assert all(key in run.err for key in ("key_reuse does not", "key_bits 999", "fips belongs"))
