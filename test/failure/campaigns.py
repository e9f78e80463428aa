"""The first few runs of each campaign."""

from checks import require_program, require_ulfm

from esrtools import campaign, hosts

SHARES_CORES = True


def test_short_campaign(_folder):
    require_ulfm()
    assert campaign.main(["--runs=5", "--seed=1"]) == 0


def test_short_campaign_from_launch_to_exit(_folder):
    require_ulfm()
    assert campaign.main(["--runs=2", "--seed=1", "--anytime"]) == 0


def test_short_campaign_on_several_hosts(_folder):
    require_ulfm()
    hosts.enter_own_namespaces()
    assert campaign.main(["--runs=2", "--seed=1", "--hosts=3"]) == 0


def test_short_fe_campaign(_folder):
    require_ulfm()
    require_program("fe")
    assert campaign.main(["--kind=fe", "--seed=7", "--runs=2"]) == 0
