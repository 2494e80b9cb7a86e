"""Every published result beside what the planner gives for its configuration."""

from zcap._validation import linux, mq_ams, operations, tls, traffic
from zcap._validation.check import Check


def all_checks() -> dict[str, list[Check]]:
    """Return the checks by the title of their group."""
    return {
        "Operation models": list(operations.checks()),
        "TLS on z15": list(tls.z15_checks()),
        "TLS on z16: change in CP time or latency": list(tls.z16_checks()),
        "TLS on z9, Linux": list(tls.z9_checks()),
        "Linux: rows that were not fitted (sw is software)": list(linux.checks()),
        "MQ channels: CP time of a request and its reply": list(traffic.channel_checks()),
        "MQ channels: what ECDHE key resets add to that at 32K": list(traffic.key_reset_checks()),
        "MQ channels: CP time of a start": list(traffic.start_checks()),
        "Data set encryption on z14": list(traffic.dataset_checks()),
        "MQ AMS on z16, one message in flight": list(mq_ams.key_size_checks()),
        "MQ AMS in RMF": list(mq_ams.rmf_checks()),
        "MQ AMS CP time and rate on z14 and z13": list(mq_ams.cost_checks()),
        "MQ AMS from one machine to the next": list(mq_ams.change_checks()),
    }
