"""The audit of a run's episodes."""

import pytest

from sparring import Outcome
from sparring.study.audit import Auditor
from sparring.study.naming import Naming
from sparring.study.probe import Transition
from sparring.study.watch import Watch


@pytest.mark.parametrize(("checked", "period"), [(0, 4), (16_384, 16), (10**9, 64)])
def test_fewer_episodes_are_audited_as_evidence_grows_but_always_one_in_64(checked, period):
    auditor = Auditor(Naming.PLAIN, chance=False)
    auditor.steps = checked
    watch = Watch(auditor, 4, "")
    for seed in range(640):
        watch.begin(seed)
        if watch.active:
            watch.add(Transition("start", ((0,), (0,)), (0, 0), (0, 0), Outcome.ENDED))
    assert auditor.steps - checked == 640 // period
